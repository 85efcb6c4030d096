"""Roadside NOx: repairing series, counting traffic and forecasting."""

"""Air quality: repairing series, counting traffic, forecasting and evaluating controls."""

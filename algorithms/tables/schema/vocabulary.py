"""The one vocabulary: every variable and role that a header can name.

Spellings are compared without case, spaces or punctuation. Those with 鈧, or short of a digit, are
what re-saving leaves of a subscript. Ceilings lie well above raw sewage.
`typical` is where the median of a column without a unit must lie for the standard unit to be
assumed: up to a few times the class V limit, yet below what the same water reads in µg/L.
"""

import math
import re
from dataclasses import dataclass
from enum import Enum, auto

from ...i18n import mark


class Kind(Enum):
    WATER = auto()
    AIR = auto()
    WEATHER = auto()
    FLOW = auto()
    TRAFFIC = auto()
    BAND = auto()
    SITE = auto()
    ROLE = auto()  # says which, where or when, and measures nothing


@dataclass(frozen=True)
class Term:
    key: str
    name: str  # to be translated
    spellings: str
    kind: Kind = Kind.ROLE
    unit: str = ""
    possible: tuple[float, float] = (-math.inf, math.inf)
    typical: tuple[float, float] = (-math.inf, math.inf)
    pollutant: bool = False  # "not detected" then means very little, rather than no reading
    molar_mass: float | None = None


def _solute(
    key: str, name: str, typical: float, ceiling: float, spellings: str, mass: float | None = None
) -> Term:
    return Term(key, name, spellings, Kind.WATER, "mg/L", (0, ceiling), (0, typical), True, mass)


def _gas(key: str, name: str, ceiling: float, spellings: str, unit: str = "µg/m³") -> Term:
    return Term(key, name, spellings, Kind.AIR, unit, (0, ceiling), pollutant=True)


MOLAR_MASSES = {"N": 14.007, "P": 30.974}
_N, _P = MOLAR_MASSES.values()
_WATER, _AIR, _WEATHER = Kind.WATER, Kind.AIR, Kind.WEATHER

# fmt: off
_TERMS = [
    Term("temp", mark("Water temperature"), "水温 水体温度 温度 temperature watertemperature "
         "watertemp wtemp wt surftemp tw temperaturewater temperatureofwater tempwater", _WATER,
         "°C", (-5, 60), (-2, 42)),
    Term("ph", mark("pH"), "ph值 酸碱度 phvalue 氢离子浓度指数", _WATER, "", (0.01, 14)),
    Term("do", mark("Dissolved oxygen"), "溶解氧 溶氧 溶氧量 溶解氧量 dissolvedoxygen "
         "oxygendissolved oxygen odo o2 disso2 dissolvedo2 disoxygen 溶存氧", _WATER, "mg/L", (0,
         50), (0, 25), molar_mass=31.998),
    Term("do_sat", mark("Oxygen saturation"), "溶解氧饱和度 溶解氧饱和率 溶氧饱和度 饱和度 饱和率 "
         "dosaturation oxygensaturation dissolvedoxygensaturation odosat 溶氧饱和率", _WATER,
         "%", (0, 600)),
    _solute("codmn", mark("Permanganate index"), 100, 3000, "高锰酸盐指数 高锰酸盐 高锰酸钾指数 "
            "高锰指数 高指 imn permanganateindex permanganate mncod"),
    _solute("cod", mark("Chemical oxygen demand"), 1000, 50_000, "化学需氧量 化学耗氧量 codcr "
            "重铬酸盐指数 chemicaloxygendemand"),
    _solute("bod5", mark("Five-day BOD"), 400, 20_000, "五日生化需氧量 生化需氧量 5日生化需氧量 "
            "bod bod鈧 biochemicaloxygendemand fivedaybiochemicaloxygendemand "
            "fivedaybod 5daybod 5daybiochemicaloxygendemand biologicaloxygendemand bsk5 bsb5 dbo5"),
    _solute("nh3n", mark("Ammonia nitrogen"), 10, 1000, "氨氮 铵氮 氨态氮 铵态氮 nh4n nh3 nh4 "
            "ammonia ammonium ammonianitrogen ammoniumnitrogen ammonian ammoniumn "
            "ammoniacalnitrogen ammoniacaln nitrogenammonia totalammonia nhn nh鈧n", _N),
    _solute("tp", mark("Total phosphorus"), 3, 300, "总磷 totalphosphorus totalphosphorous totalp "
            "totp ptot phosphorustotal", _P),
    _solute("tn", mark("Total nitrogen"), 60, 2000, "总氮 totalnitrogen totaln totn ntot "
            "nitrogentotal", _N),
    _solute("cu", mark("Copper"), 2, 500, "铜 总铜 copper"),
    _solute("zn", mark("Zinc"), 4, 1000, "锌 总锌 zinc"),
    _solute("f", mark("Fluoride"), 15, 500, "氟化物 氟 氟离子 fluoride fluorides"),
    _solute("se", mark("Selenium"), 0.1, 50, "硒 总硒 selenium"),
    _solute("as", mark("Arsenic"), 0.3, 100, "砷 总砷 arsenic"),
    _solute("hg", mark("Mercury"), 0.005, 10, "汞 总汞 mercury"),
    _solute("cd", mark("Cadmium"), 0.03, 50, "镉 总镉 cadmium"),
    _solute("cr6", mark("Hexavalent chromium"), 0.3, 200, "六价铬 铬六价 crvi hexavalentchromium "
            "chromiumvi chromium6"),
    _solute("pb", mark("Lead (Pb)"), 0.3, 100, "铅 总铅 lead"),
    _solute("cn", mark("Cyanide"), 0.6, 200, "氰化物 总氰化物 cyanide cyanides"),
    _solute("phenol", mark("Volatile phenols"), 0.3, 500, "挥发酚 挥发性酚 挥发酚类 phenols "
            "volatilephenol volatilephenols"),
    _solute("oil", mark("Petroleum"), 5, 2000, "石油类 石油 petroleum oils"),
    _solute("las", mark("Anionic surfactants"), 5, 500, "阴离子表面活性剂 阴离子洗涤剂 mbas "
            "anionicsurfactant anionicsurfactants"),
    _solute("sulfide", mark("Sulfide"), 4, 500, "硫化物 sulphide sulfides"),
    Term("fecal_coliform", mark("Faecal coliforms"), "粪大肠菌群 粪大肠菌群数 粪大肠杆菌 fecalcoli "
         "faecalcoliform faecalcoliforms fecalcoliforms", _WATER, "count/L", (0, 1e11),
         pollutant=True),
    Term("conductivity", mark("Conductivity"), "电导率 电导 导电度 ec cond spcond conductivi "
         "specificconductance electricalconductivity specificconductivity", _WATER, "µS/cm", (0,
         3e5), (100, 1e5)),  # sea water reads 55 in mS/cm, and most rivers under 100 in mS/m
    Term("turbidity", mark("Turbidity"), "浊度 浑浊度 turb turbid", _WATER, "NTU", (0, 5e4)),
    Term("chla", mark("Chlorophyll a"), "叶绿素a 叶绿素α 叶绿素 chl chlα chlorophyll chlorophylla",
         _WATER, "µg/L", (0, 1e6), (0.3, 2000), True),
    Term("secchi", mark("Secchi depth"), "透明度 secchidepth secchidisk secchidiskdepth "
         "secchidiscdepth depthsecchidiskdepth "
         "transparency sd sdd", _WATER, "m", (0, 80), (0, 12)),
    Term("algal_density", mark("Algal density"), "藻密度 藻类密度 藻细胞密度 algaldens "
         "algaedensity celldensity 细胞密度 藻类细胞密度 总藻密度 浮游植物密度 "
         "phytoplanktondensity", _WATER, "cells/L", (0, 1e13), pollutant=True),
    Term("cyano_cells", mark("Cyanobacterial cell density"), "cyanocells 蓝藻密度 蓝藻细胞密度 "
         "蓝绿藻密度 cyanobacteriadensity", _WATER, "cells/L", (0, 1e13), pollutant=True),
    _solute("tss", mark("Suspended solids"), 5000, 2e6, "悬浮物 总悬浮物 悬浮固体 ss "
            "ssc suspended suspendedsolids totalsuspendedsolids"),
    Term("microcystin", mark("Microcystin"), "微囊藻毒素 微囊藻毒素lr microcystins microcystinlr "
         "mclr microcysti", _WATER, "µg/L", (0, 1e5), (0.005, 1000), True),
    _solute("no3n", mark("Nitrate"), 60, 2000, "硝酸盐氮 硝酸盐 硝态氮 硝氮 no3 nitrate nitraten "
            "nitratenitrogen", _N),
    _solute("no2n", mark("Nitrite"), 3, 500, "亚硝酸盐氮 亚硝酸盐 亚硝态氮 亚硝氮 nitrite nitriten "
            "nitritenitrogen", _N),
    _solute("srp", mark("Reactive phosphorus"), 1.5, 300, "活性磷酸盐 正磷酸盐 溶解性活性磷 po4p "
            "po4 phosphate orthophosphate orthophosphatephosphorus solublereactivephosphorus", _P),
    _solute("toc", mark("Total organic carbon"), 300, 20_000, "总有机碳 totalorganiccarbon"),
    _solute("doc", mark("Dissolved organic carbon"), 300, 20_000, "溶解性有机碳 溶解有机碳 "
            "dissolvedorganiccarbon"),
    Term("flow", mark("Flow"), "", Kind.FLOW),
    Term("par", mark("Photosynthetic radiation"), "光合有效辐射", _WEATHER, "", (0, math.inf)),
    _gas("no", mark("Nitric oxide"), 20_000, "一氧化氮 nitricoxide nitrogenmonoxide"),
    _gas("no2", mark("Nitrogen dioxide"), 5000, "二氧化氮 nitrogendioxide"),
    _gas("nox", mark("Nitrogen oxides"), 30_000, "氮氧化物 nitrogenoxides noxasno2 "
         "nitrogenoxidesasnitrogendioxide oxidesofnitrogen"),
    _gas("o3", mark("Ozone"), 3000, "臭氧 ozone"),
    _gas("co", mark("Carbon monoxide"), 500, "一氧化碳 carbonmonoxide", "mg/m³"),
    _gas("so2", mark("Sulphur dioxide"), 20_000, "二氧化硫 sulphurdioxide sulfurdioxide"),
    _gas("nh3_air", mark("Ammonia gas"), 20_000, "氨气"),
    Term("pm10", mark("PM10"), "可吸入颗粒物", _AIR, "µg/m³", (0, 3e4), (1, 3000), True),
    Term("pm25", mark("PM2.5"), "细颗粒物 fineparticulatematter", _AIR, "µg/m³", (0, 1e4), (0.5,
         1500), True),
    Term("ws", mark("Wind speed"), "风速 平均风速 windspeed wspd wspm", _WEATHER, "m/s", (0, 120),
         (0, 25)),
    Term("wd", mark("Wind direction"), "风向 winddirection winddir wdir winddirec", _WEATHER, "°",
         (0, 360)),
    Term("air_temp", mark("Air temperature"), "气温 空气温度 环境温度 平均气温 airtemperature tair "
         "t2m temperatureair", _WEATHER, "°C", (-90, 65), (-50, 45)),
    Term("dew_point", mark("Dew point"), "露点 露点温度 dewp dewpt dewpointtemperature d2m",
         _WEATHER,
         "°C", (-90, 45), (-50, 32)),
    Term("humidity", mark("Relative humidity"), "湿度 相对湿度 rh relativehumidity", _WEATHER, "%",
         (0, 105), (2, 100)),
    Term("pressure", mark("Air pressure"), "气压 大气压 大气压力 pres airpressure "
         "atmosphericpressure barometricpressure 本站气压 surfacepressure", _WEATHER, "hPa",
         (300, 1100), (450, 1090)),
    Term("rain", mark("Rainfall"), "降水 降水量 降雨 降雨量 雨量 rainfall precipitation precip "
         "prcp", _WEATHER, "mm", (0, 30_000)),
    Term("radiation", mark("Solar radiation"), "太阳辐射 辐射 总辐射 solarradiation", _WEATHER, "",
         (-50, math.inf)),
    Term("traffic", mark("Traffic"), "车流量 交通量 交通流量 车辆数 过车数 vehicles trafficcount "
         "trafficflow trafficvolume vehiclecount", Kind.TRAFFIC, "", (0, math.inf)),
    Term("blue", mark("Blue"), "蓝 蓝光 蓝波段 蓝光波段", Kind.BAND),
    Term("green", mark("Green"), "绿 绿光 绿波段 绿光波段", Kind.BAND),
    Term("red", mark("Red"), "红 红光 红波段 红光波段", Kind.BAND),
    Term("nir", mark("Near infrared"), "近红外 近红外波段 nearinfrared", Kind.BAND),
    Term("coastal", mark("Coastal blue"), "海岸波段 紫光波段", Kind.BAND),
    Term("yellow", mark("Yellow"), "黄光 黄波段 黄光波段", Kind.BAND),
    Term("rededge1", mark("Red edge 1"), "红边1", Kind.BAND),
    Term("rededge2", mark("Red edge 2"), "红边2", Kind.BAND),
    Term("rededge3", mark("Red edge 3"), "红边3", Kind.BAND),
    Term("nir2", mark("Narrow near infrared"), "窄近红外", Kind.BAND),
    Term("swir1", mark("Short-wave infrared 1"), "短波红外1", Kind.BAND),
    Term("swir2", mark("Short-wave infrared 2"), "短波红外2", Kind.BAND),
    Term("depth", mark("Sampling depth"), "采样深度 深度 sampledepth samplingdepth", Kind.SITE,
         "m"),
    Term("layer", mark("Sampling layer"), "层次 水层 采样层 采样层次 层位 samplelayer waterlayer"),
    Term("station", mark("Station"), "断面名称 断面 监测断面 断面名 站点名称 站点 站名 测站 "
         "测站名称 监测站 监测站点 监测站名称 监测点 监测点位 监测点名称 点位 点位名称 测点 "
         "测点名称 采样点 采样点位 采样点名称 采样地点 卡口 卡口名称 抓拍点位 抓拍地点 "
         "站位 站位名称 检测点位 检测点 采样位置 stationname site sitename section sectionname "
         "monitoringstation monitoringsite "
         "samplingsite samplingpoint stn camera cameraname"),
    Term("station_id", mark("Station code"), "断面编码 断面代码 断面编号 站点编码 站点代码 "
         "站点编号 站号 站码 测站编码 测站编号 点位编码 点位代码 点位编号 监测点编码 测点编号 "
         "卡口编号 站位编号 stationcode stationno stationnumber siteid sitecode siteno sitenumber "
         "stcd cameraid "
         "monitoringlocationidentifier"),
    Term("time", mark("Time"), "监测时间 检测时间 采样时间 时间 时刻 日期时间 数据时间 观测时间 "
         "测量时间 过车时间 抓拍时间 抓拍时刻 通过时间 经过时间 datetime timestamp sampletime "
         "samplingtime sampledatetime monitoringtime capturetime passtime"),
    Term("time_zone", mark("Time zone"), "时区 tz utcoffset"),
    Term("date", mark("Date"), "日期 监测日期 检测日期 采样日期 观测日期 年月 年月日 sampledate "
         "dates samplingdate monitoringdate yearmonth activitystartdate datum"),
    Term("year", mark("Year"), "年 年份 年度 yr"),
    Term("quarter", mark("Quarter"), "季度 qtr"),
    Term("month", mark("Month"), "月 月份"),
    Term("day", mark("Day"), "日"),
    Term("hour", mark("Hour"), "时 小时 hr"),
    Term("minute", mark("Minute"), "分 分钟"),
    Term("province", mark("Province"), "省份 省 所在省份 所属省份 省市 省区市 省名称 考核省份"),
    Term("city", mark("City"), "城市 市 地市 所在地市 所在城市 所属城市 所在设区市 设区市"),
    Term("district", mark("District"), "区县 县 县区 行政区 所在县 所在区县 所在县市区 county"),
    Term("basin", mark("River basin"), "流域 所属流域 所在流域 流域名称 riverbasin"),
    Term("river", mark("River or lake"), "河流 河流名称 所在河流 湖库 湖库名称 湖泊 湖泊名称 "
         "河川 河川名称 河湖名称 水体名称 所在水体 rivername lake lakename waterbodyname"),
    Term("water_body", mark("Water body type"), "水体类型 水体 断面类型 水域类型 河湖类型 水体类别 "
         "waterbodytype watertype"),
    Term("section_level", mark("Network level"), "断面级别 控制级别 断面属性 断面性质 考核级别 "
         "站点级别 点位级别 networklevel stationlevel controllevel"),
    Term("grade", mark("Grade"), "水质类别 水质等级 水质级别 水质 现状水质 officialgrade "
         "waterqualitygrade waterqualityclass"),
    Term("target", mark("Target class"), "水质目标 目标水质 目标类别 考核目标 目标水质类别 "
         "targetclass targetgrade"),
    Term("status", mark("Status"), "站点情况 站点状态 运行状态 状态 stationstatus sitestatus"),
    Term("remark", mark("Remark"), "备注 说明 remarks note notes comment comments flag"),
    Term("lon", mark("Longitude"), "经度 东经 longitude long lng 站点经度 断面经度 "
         "decimallongitude sitelongitude stationlongitude"),
    Term("lat", mark("Latitude"), "纬度 北纬 latitude 站点纬度 断面纬度 decimallatitude "
         "sitelatitude stationlatitude"),
    Term("x", mark("Easting"), "easting x坐标 横坐标 pointx xcoord"),
    Term("y", mark("Northing"), "northing y坐标 纵坐标 pointy ycoord"),
    Term("plate", mark("Number plate"), "车牌 车牌号 车牌号码 号牌 号牌号码 牌照 hphm plateno "
         "platenumber numberplate licenseplate licenceplate vrm registration"),
    Term("serial", mark("Row number"), "序号 行号 fid objectid ogcfid index row rowid"),
    Term("derived", mark("Earlier result"), "gradename pollutants tli trophic nused partial "
         "limits compliant exceeded nsamples until ppgrade ppclass ppname sfclass nmonths thin "
         "failing undetected"),
    Term("in_service", mark("In service"), ""),
    Term("parameter", mark("Parameter"), "监测项目 检测项目 分析项目 项目 项目名称 指标 指标名称 "
         "测项 监测指标 监测因子 因子 参数 污染物 param parametername variable indicator "
         "determinand "
         "analyte pollutant item characteristicname"),
    Term("value", mark("Value"), "监测值 检测值 测定值 数值 值 浓度 浓度值 结果 监测结果 检测结果 "
         "实测值 result concentration measurement reading resultvalue resultmeasurevalue"),
    Term("unit", mark("Unit"), "单位 计量单位 units uom resultunit"),
    Term("qualifier", mark("Qualifier"), "符号 限定符 resultqualifier"),
    Term("detection_limit", mark("Detection limit"), "检出限 方法检出限 检测限 mdl lod loq "
         "reportinglimit limitofdetection"),
    Term("detection_unit", mark("Unit of the detection limit"), ""),
    Term("speciation", mark("Expressed as"), "expressedas"),
    Term("fraction", mark("Sample fraction"), "samplefraction"),
    Term("medium", mark("Sampled medium"), "media matrix 样品类型 介质"),
]
# fmt: on
TERMS = {term.key: term for term in _TERMS}
CHINESE_WORDS = re.findall("[一-鿿α]+", " ".join(term.spellings for term in _TERMS))

"""The abbreviations that a page uses, spelled out."""

import re

TERMS = {
    "CSV": "comma-separated values, a table that any spreadsheet opens",
    "ERA5": "the fifth reanalysis of the European Centre for Medium-Range Weather Forecasts",
    "ESI": "evaporative stress index",
    "ET": "actual evapotranspiration: the water that evaporates from soil, water and plants",
    "FAO": "the Food and Agriculture Organization; FAO-56 is its guide to computing evapotranspiration",
    "FLUXNET2015": "a worldwide set of measurements from flux towers, which measure ET",
    "GLDAS": "the Global Land Data Assimilation System, a land model of NASA",
    "GLEAM": "the Global Land Evaporation Amsterdam Model",
    "hm³": "a cubic hectometre: a million cubic metres",
    "IDW": "inverse-distance weighting, a mean in which nearer places count for more",
    "IGBP": "the International Geosphere-Biosphere Programme, whose classes of land cover are used",
    "KGE": "Kling-Gupta efficiency, which joins correlation, bias and spread; 1 is perfect",
    "MAE": "mean absolute error",
    "MODIS": "the Moderate Resolution Imaging Spectroradiometer, on NASA's satellites",
    "NDVI": "normalised difference vegetation index: greenness as satellites see it",
    "NSE": "Nash-Sutcliffe efficiency; 1 is perfect, and 0 is no better than the mean",
    "p": "the chance of a trend or step this large if there were truly none",
    "r": "Pearson's correlation; 1 is perfect",
    "R²": "the share of the variance that is explained",
    "RMSE": "root mean squared error",
    "SHAP": "Shapley additive explanations, which share a model's result out among its inputs",
    "SPEI": "standardised precipitation-evapotranspiration index",
    "SPI": "standardised precipitation index",
}


def terms_in(page: str) -> dict[str, str]:
    """Those of `TERMS` that a reader meets in the HTML of `page`."""
    words = set(re.findall(r"\w+", re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", page)))
    return {term: meaning for term, meaning in TERMS.items() if term in words}

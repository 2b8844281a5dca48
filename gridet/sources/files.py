"""The names of what a fetch writes. The inputs are keyed as in a run's config."""

CONFIG, PROVENANCE, ACCOUNT = "config.toml", "sources.json", "station_checks.csv"
INPUT_FILES = {
    "stations": "stations.csv",
    "gridded_weather": "power_weather.nc",
    "boundary": "boundary.geojson",
    "dem": "dem.tif",
    "ndvi": "ndvi.nc",
    "rain_normals": "rain_normals.nc",
    "landcover": "landcover.tif",
}

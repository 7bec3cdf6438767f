from recast_service.startup import lasting_imports

with lasting_imports(without=("aiohttp",)):  # Google's clients load it for their async transports
    from recast_gateway.app import create_app
    from recast_gateway.core.context import Gateway, Settings
    from recast_service.app import serve
    from recast_service.logs import log_as_json

log_as_json()
settings = Settings()
serve(create_app(Gateway(settings)), settings)

from recast_service.startup import lasting_imports

with lasting_imports(without=("aiohttp",)):  # Google's clients load it for their async transports
    from recast_api.app import create_app
    from recast_api.settings import Settings
    from recast_service.app import serve
    from recast_service.logs import log_as_json

log_as_json()
settings = Settings()
serve(create_app(settings.client()), settings)

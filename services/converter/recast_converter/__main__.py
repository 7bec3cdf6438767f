from recast_service.startup import lasting_imports

with lasting_imports():
    from recast_converter import lifetime
    from recast_converter.app import create_app
    from recast_converter.context import Converter, Settings
    from recast_service.app import serve
    from recast_service.logs import log_as_json

lifetime.unwind_on_sigterm(status=0)
log_as_json()
settings = Settings()
with settings.engines() as engines:
    engines.warm()
    app = create_app(Converter(settings, engines))
    # The server cannot end while a conversion runs. By now it has cancelled the call, which will be retried.
    app.router.on_shutdown.append(engines.close)
    serve(app, settings)

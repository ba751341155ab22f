"""A store for the http backend that wants a token, in either of two headers."""

from tests.support.servers.proxy import Response, Site


class State(Site):
    hosts = ("state.example.com",)

    def __init__(self, folder):
        super().__init__(folder)
        self.states = {}

    def answer(self, request):
        if request.headers["Authorization"] != "Bearer example" and request.headers["X-Token"] != "example":
            return Response(401)
        if request.method == "POST":
            self.states[request.path] = request.body
        if request.path not in self.states:
            return Response(404)
        return Response(200, self.states[request.path])

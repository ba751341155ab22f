"""A backend that also stands for a cloud's API, since most of a real plan's time is spent waiting for one."""

import time

from tests.support.backends import HttpBackend

CALL_SECONDS = 0.25
_EMPTY_STATE = b'{"version": 4, "terraform_version": "1.5.7", "serial": 1, "lineage": "x"}'


class SlowApi(HttpBackend):
    def answer(self, method, name, *request):
        if name == "api":
            time.sleep(CALL_SECONDS)
            self.states[name] = _EMPTY_STATE
        return super().answer(method, name, *request)

    def project(self, resources, calls):
        text = f"""
resource "null_resource" "a" {{
  count    = {resources}
  triggers = {{ name = "item-${{count.index}}" }}
}}
"""
        if calls:
            text += f"""
data "terraform_remote_state" "api" {{
  count   = {calls}
  backend = "http"
  config  = {{ address = "{self.url}/api" }}
}}
"""
        return {"main.tf": text}

"""The only module that touches Opik's SDK."""

import os
from importlib import import_module

from budwood.runtime.errors import OutsideFault
from budwood.runtime.text import gist
from budwood.views.tracing.settings import TracingSettings
from budwood.views.tracing.traces import Batch

# The SDK reads these as it is imported. Without them it reports to its maker and fetches prices.
_NO_TELEMETRY = {
    "OPIK_SENTRY_ENABLE": "false",
    "OPIK_ANALYTICS_ENABLE": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}
# The SDK keeps its own requests under 5 MB. A span holds 20,000 characters, of up to 4 bytes each.
_ITEMS_PER_REQUEST = 50
_HINTS = {
    **dict.fromkeys((401, 403), " Check OPIK_API_KEY and OPIK_WORKSPACE."),
    **dict.fromkeys((404, 405), " The URL should be the server's API, which ends in /api."),
}


class Opik:
    """Uses the SDK's REST client: unlike its queueing client, it says what did not arrive."""

    def __init__(self, settings: TracingSettings) -> None:
        os.environ.update(_NO_TELEMETRY)
        self._settings = settings
        self._sdk = import_module("opik.rest_api")
        self._client = self._sdk.OpikApi(
            base_url=(settings.url or "").rstrip("/"),
            api_key=os.environ.get("OPIK_API_KEY", "").strip() or None,
            workspace_name=os.environ.get("OPIK_WORKSPACE", "default"),
            timeout=20,
            follow_redirects=False,
        )

    def send(self, batch: Batch) -> None:
        import httpx  # It comes with the SDK, and the base install loads this module too.

        sdk, traces, spans = self._sdk, self._client.traces, self._client.spans
        routes = (
            (traces.create_traces, "traces", sdk.TraceWrite, batch.traces),
            (spans.create_spans, "spans", sdk.SpanWrite, batch.spans),
            (traces.score_batch_of_traces, "scores", sdk.FeedbackScoreBatchItem, batch.scores),
        )
        where = f"Opik at {self._settings.url}"
        try:
            for post, name, kind, records in routes:
                items = [kind(project_name=self._settings.project, **fields) for fields in records]
                for start in range(0, len(items), _ITEMS_PER_REQUEST):
                    some = items[start : start + _ITEMS_PER_REQUEST]
                    post(**{name: some}, request_options={"max_retries": 5})
        except httpx.HTTPError as error:
            raise OutsideFault(f"{where} did not answer ({type(error).__name__}).") from error
        except sdk.core.ApiError as error:
            hint = _HINTS.get(error.status_code) or f" {gist(str(error.body), 200)}"
            raise OutsideFault(f"{where} answered {error.status_code}.{hint}") from error

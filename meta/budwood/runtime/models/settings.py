"""Which model to use, and how."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import httpx2
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator, model_validator

from ..errors import BadInput, did_you_mean
from ..messages import Json
from .credentials import holds_a_credential, names_a_credential
from .providers import PROVIDERS, Provider, WireName

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]

_NO_KEYS = (
    "Settings are stored with the run, so they may not hold a key."
    " Put it in the provider's variable, such as OPENAI_API_KEY."
)
# Changing these would break the reading of a reply, or the bound on its cost.
_OWN_FIELDS = {"model", "messages", "input", "tools", "stream", "n"}
_LIMIT_FIELDS = {"max_tokens", "max_completion_tokens", "max_output_tokens"}


class Prices(BaseModel):
    """USD per million tokens. The cache's prices default to `input`, reasoning's to `output`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input: _Amount
    output: _Amount
    cached: _Amount | None = None
    cache_write: _Amount | None = None
    reasoning: _Amount | None = None


class ModelSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    name: str = "local"
    base_url: str | None = None
    wire: WireName | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    """For the requests that ask for none."""
    max_tokens: PositiveInt | None = None
    """The most that a visible reply may take."""
    context: PositiveInt | None = None
    vision: bool | None = None
    native_tools: bool | None = None
    reasoning: Effort | None = None
    reasoning_tokens: Annotated[int, Field(ge=0)] | None = None
    """Room for reasoning, on top of the visible reply."""
    prices: Prices | None = None
    timeout: _Seconds = 600
    """Seconds for one attempt."""
    stall_timeout: _Seconds = 300
    """Seconds for which a stream may be silent."""
    patience: _Amount = 120
    """Seconds for which an outage is waited out."""
    extra: Json = Field(default_factory=dict)
    """Further fields for each request's body."""
    # Left out when empty, since an older run's export has a runtime that would refuse the key.
    own_provider: Provider | None = Field(default=None, exclude_if=lambda own: own is None)
    """The provider that `name` starts with, where it is not a bundled one."""

    # These raise BadInput, which pydantic lets through: its own errors carry the input.
    @model_validator(mode="before")
    @classmethod
    def _refuse_credentials(cls, fields: Any) -> Any:
        if isinstance(fields, Mapping):
            for name, value in fields.items():
                if names_a_credential(name) or holds_a_credential(value):
                    raise BadInput(f"A model's '{name}' looks like a credential. {_NO_KEYS}")
        return fields

    @field_validator("base_url")
    @classmethod
    def _check_url(cls, text: str | None) -> str | None:
        if text:
            _parse_url(text, "base_url")
        return text or None

    @field_validator("own_provider")
    @classmethod
    def _check_provider(cls, own: Provider | None) -> Provider | None:
        if own and own.url:
            _parse_url(own.url, "A provider's url")
        # Those are the variables whose values are kept out of errors.
        if own and own.key_variable and not own.key_variable.endswith("_API_KEY"):
            raise BadInput("A provider's key_variable is a name that ends in _API_KEY.")
        return own

    @field_validator("extra")
    @classmethod
    def _check_extra(cls, extra: Json) -> Json:
        for name in extra:
            if name in _OWN_FIELDS | _LIMIT_FIELDS:
                instead = " Set the model's max_tokens instead." if name in _LIMIT_FIELDS else ""
                raise BadInput(f"A model's extra fields may not replace '{name}'.{instead}")
        return extra

    @property
    def is_local(self) -> bool:
        return self.provider_name == "local"

    def slots(self, concurrency: int) -> int:
        """How many requests it takes at once. A local server holds a context in memory for each.

        On a CPU, two at once write half again as fast, since they share each read of the weights.
        More gain little, since each slot has to read a prompt's prefix for itself.
        """
        return min(concurrency, 1 if self.model else 2) if self.is_local else concurrency

    @property
    def provider_name(self) -> str:
        return self.name.partition("/")[0]

    @property
    def model(self) -> str:
        """The name as its provider knows it."""
        return self.name.partition("/")[2]

    @property
    def provider(self) -> Provider:
        if self.own_provider and self.model:
            return self.own_provider
        if self.provider_name not in PROVIDERS or not self.model:
            names = ["local", *PROVIDERS]
            guess = "" if self.provider_name in names else did_you_mean(self.provider_name, names)
            raise BadInput(
                f"The model '{self.name}' is neither 'local' nor PROVIDER/NAME.{guess}"
                f" The providers are {', '.join(PROVIDERS)};"
                " for any other, use openai/NAME with a base_url, or add conf/provider/NAME.yaml."
            )
        return PROVIDERS[self.provider_name]

    def url(self) -> httpx2.URL:
        """What a wire's path is added to."""
        url, root = self._given_url(), self.provider.root
        path = url.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
        # Azure's older API, which `api-version` asks for, has only Responses at `/openai`.
        older = "api-version" in url.params and self.first_wire() == "responses"
        whole = url.path.rstrip("/").endswith("/chat/completions")
        if root == "/openai/v1" and path.endswith("/openai") and not (older or whole):
            return url.copy_with(path=f"{path}/v1").copy_remove_param("api-version")
        if set(root.split("/")[1:]).isdisjoint(path.split("/")):
            path += root
        return url.copy_with(path=path)

    def first_wire(self) -> WireName:
        """Unless `wire` is set, a refusal may yet move the model to another."""
        if self.wire:
            return self.wire
        if self._given_url().path.rstrip("/").endswith("/responses"):
            return "responses"
        elsewhere = self.provider.wire_elsewhere if self.base_url else None
        return elsewhere or self.provider.wire

    def _given_url(self) -> httpx2.URL:
        variable = self.provider.url_variable or ""
        text = self.base_url or os.environ.get(variable) or self.provider.url
        if not text:
            place = variable or f"url in conf/provider/{self.provider_name}.yaml,"
            raise BadInput(f"{self.name} needs an endpoint: set {place} or base_url.")
        return _parse_url(text, "base_url" if self.base_url else variable)

    def key(self) -> str | None:
        variable = self.provider.key_variable
        if variable is None:
            return None
        key = os.environ.get(variable, "").strip()
        if not key and not self.base_url:
            raise BadInput(f"{self.name} needs a key: set {variable} in the environment.")
        if not (key.isascii() and key.isprintable()):
            raise BadInput(f"{variable} holds characters that no key has. Copy it again.")
        return key or None

    def validate_access(self) -> None:
        """Raises `BadInput` for what can be told without asking the provider."""
        if not self.is_local:
            self.url()
            self.key()
        elif self.base_url:
            raise BadInput(
                f"The model '{self.name}' runs its own server, so it takes no base_url."
                " To use that endpoint, name its model: model=openai/NAME."
            )


def _parse_url(text: str, source: str) -> httpx2.URL:
    malformed = BadInput(f"{source} must be a URL such as http://localhost:8000/v1.")
    try:
        url = httpx2.URL(text.strip())
    except httpx2.InvalidURL:
        raise malformed from None
    if url.userinfo or url.fragment or any(map(names_a_credential, url.params)):
        raise BadInput(f"{source} looks like it holds a credential. {_NO_KEYS}")
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise malformed
    return url

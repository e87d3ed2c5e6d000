from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.assistant.llm import actions
from connectors.console.api.connectors.fields import KeyField
from connectors.console.api.people.base import DirectoryView, deletes, find
from people import access
from people.actions import language_models
from people.api.serializers import Choice, ModelReference, Strict
from people.levels import Clearance
from people.models import LanguageModel


class LanguageModelSerializer(Strict):
    id = serializers.CharField(read_only=True)
    name = serializers.CharField(max_length=80)
    model = serializers.CharField(required=False, allow_blank=True, max_length=200)
    clearance = Choice(Clearance.choices, required=False)
    local = serializers.BooleanField(required=False)
    kind = Choice(LanguageModel.Kind.choices, required=False, help_text="The API that its server speaks.")
    base_url = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, help_text="With none, the model only declares a clearance."
    )
    key = KeyField(required=False, allow_blank=True, allow_null=True, help_text="Empty keeps the stored key.")
    remove_key = serializers.BooleanField(required=False, write_only=True)
    has_key = serializers.SerializerMethodField()
    pin_target = serializers.BooleanField(required=False, help_text="Pinned conversations move to this local model.")
    request_settings = serializers.DictField(
        required=False, allow_null=True, help_text="Each replaces what a request says, and null leaves it out."
    )
    context_tokens = serializers.IntegerField(
        required=False, allow_null=True, help_text="How much its server lets it read at once."
    )

    def get_has_key(self, model: LanguageModel) -> bool:
        return bool(model.sealed_key)


class ModelTestSerializer(serializers.Serializer[Any]):
    ok = serializers.BooleanField()
    message = serializers.CharField()


class Models(DirectoryView):
    @extend_schema(operation_id="models_list", responses=LanguageModelSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.show_page(LanguageModelSerializer, access.visible_models(self.by))

    @extend_schema(request=LanguageModelSerializer, responses={201: LanguageModelSerializer})
    def post(self, request: Request) -> Response:
        model = actions.add_model(by=self.by, **self.parse(LanguageModelSerializer))
        return self.show(LanguageModelSerializer, model, status=201)


class OneModel(DirectoryView):
    @extend_schema(responses=LanguageModelSerializer)
    def get(self, request: Request, id: str) -> Response:
        return self.show(LanguageModelSerializer, find(ModelReference, id))

    @extend_schema(request=LanguageModelSerializer, responses=LanguageModelSerializer)
    def patch(self, request: Request, id: str) -> Response:
        model, changes = find(ModelReference, id), self.parse(LanguageModelSerializer, partial=True)
        return self.show(LanguageModelSerializer, actions.change_model(model, by=self.by, **changes))

    @deletes
    def delete(self, request: Request, id: str) -> Response:
        language_models.delete_model(find(ModelReference, id), by=self.by)
        return Response(status=204)


class ModelTest(DirectoryView):
    @extend_schema(operation_id="models_test", request=None, responses=ModelTestSerializer)
    def post(self, request: Request, id: str) -> Response:
        return self.show(ModelTestSerializer, actions.run_test(find(ModelReference, id), by=self.by))

openapi: 3.0.3
info:
  title: Patchbay
  version: '1'
  description: Agents call tools in runs; people manage connectors, decide on writes
    and read the audit log.
paths:
  /api/agents:
    get:
      operationId: agents_list
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - agents
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedAgentList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: agents_create
      tags:
      - agents
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AgentRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Agent'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/agents/{slug}:
    get:
      operationId: agents_retrieve
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - agents
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Agent'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: agents_partial_update
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - agents
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedAgentRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Agent'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: agents_destroy
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - agents
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/agents/{slug}/copy:
    post:
      operationId: agents_copy_create
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - agents
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AgentCopyRequest'
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Agent'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/approvals:
    get:
      operationId: approvals_list
      summary: List what waits for your approval
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - approvals
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedApprovalCardList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/approvals/{approval_id}/approve:
    post:
      operationId: approvals_approve_create
      summary: Approve a call
      parameters:
      - in: path
        name: approval_id
        schema:
          type: string
        required: true
      tags:
      - approvals
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ApproveRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ApprovalCard'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/approvals/{approval_id}/reject:
    post:
      operationId: approvals_reject_create
      summary: Reject a call
      parameters:
      - in: path
        name: approval_id
        schema:
          type: string
        required: true
      tags:
      - approvals
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RejectRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ApprovalCard'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/approvals/decide:
    post:
      operationId: approvals_decide_create
      summary: Approve or reject many calls
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - approvals
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DecideRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedDecidedList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/audit/calls/{id}/arguments:
    get:
      operationId: audit_calls_arguments_retrieve
      description: A write's arguments, where the organisation keeps them for its
        auditors. By session only, and recorded.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - audit
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeptArguments'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/audit/chain:
    get:
      operationId: audit_chain_retrieve
      tags:
      - audit
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Chain'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: audit_chain_partial_update
      tags:
      - audit
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedRetentionRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Chain'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/audit/events:
    get:
      operationId: audit_events_list
      description: Newest first. Admins and auditors see every event; others see what
        they did or what was done in their name.
      parameters:
      - in: query
        name: actor
        schema:
          type: string
        description: 'Who did it: an email, an agent or a front end.'
      - in: query
        name: after
        schema:
          type: string
        description: Oldest first, in chain order, each with its `chain` link. Give
          0 to start. For admins and auditors.
      - in: query
        name: agent
        schema:
          type: string
        description: An agent's slug or name.
      - in: query
        name: connector
        schema:
          type: string
        description: A connector's slug or name.
      - in: query
        name: cursor
        schema:
          type: string
      - in: query
        name: kind
        schema:
          type: string
        description: 'Of a call: read, write (which takes in destructive) or destructive.'
      - in: query
        name: limit
        schema:
          type: integer
      - in: query
        name: outcome
        schema:
          type: string
        description: Such as ok, tool_error or refused.
      - in: query
        name: person
        schema:
          type: string
        description: The email or name of the person in whose name it was done.
      - in: query
        name: rule
        schema:
          type: string
        description: The name of a rule that refused a call or made it wait.
      - in: query
        name: run
        schema:
          type: string
        description: A run's id.
      - in: query
        name: since
        schema:
          type: string
        description: From this ISO 8601 date or time on. UTC unless it names an offset.
      - in: query
        name: tool
        schema:
          type: string
        description: A tool's name on its server, or conn.CONNECTOR.TOOL.
      - in: query
        name: type
        schema:
          type: string
        description: The type of event, such as connector_called.
      - in: query
        name: until
        schema:
          type: string
        description: Up to and including this ISO 8601 date or time.
      tags:
      - audit
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                type: object
                required:
                - results
                - next
                properties:
                  results:
                    type: array
                    items:
                      type: object
                      description: Each type of event adds keys of its own.
                      required:
                      - id
                      - type
                      - at
                      - actor
                      - actor_kind
                      - door
                      - credential
                      - person
                      - agent
                      - connector
                      - tool
                      - run
                      - outcome
                      properties:
                        id:
                          type: string
                          nullable: false
                        type:
                          type: string
                          nullable: false
                        at:
                          type: string
                          nullable: false
                        actor:
                          type: string
                          nullable: false
                        actor_kind:
                          type: string
                          nullable: false
                        door:
                          type: string
                          nullable: false
                        credential:
                          type: string
                          nullable: true
                        person:
                          type: string
                          nullable: true
                        agent:
                          type: string
                          nullable: true
                        connector:
                          type: string
                          nullable: true
                        tool:
                          type: string
                          nullable: true
                        run:
                          type: string
                          nullable: true
                        outcome:
                          type: string
                          nullable: true
                      additionalProperties: true
                  next:
                    type: string
                    format: uri
                    nullable: true
                  cursor:
                    type: string
                    description: 'With `after`: what to give as `after` next time.'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/audit/export:
    get:
      operationId: audit_export_retrieve
      description: Every event that the list would give, as one streamed file. The
        export is itself recorded.
      parameters:
      - in: query
        name: actor
        schema:
          type: string
        description: 'Who did it: an email, an agent or a front end.'
      - in: query
        name: agent
        schema:
          type: string
        description: An agent's slug or name.
      - in: query
        name: connector
        schema:
          type: string
        description: A connector's slug or name.
      - in: query
        name: format
        schema:
          type: string
          enum:
          - csv
          - jsonl
          default: jsonl
      - in: query
        name: kind
        schema:
          type: string
        description: 'Of a call: read, write (which takes in destructive) or destructive.'
      - in: query
        name: outcome
        schema:
          type: string
        description: Such as ok, tool_error or refused.
      - in: query
        name: person
        schema:
          type: string
        description: The email or name of the person in whose name it was done.
      - in: query
        name: rule
        schema:
          type: string
        description: The name of a rule that refused a call or made it wait.
      - in: query
        name: run
        schema:
          type: string
        description: A run's id.
      - in: query
        name: since
        schema:
          type: string
        description: From this ISO 8601 date or time on. UTC unless it names an offset.
      - in: query
        name: tool
        schema:
          type: string
        description: A tool's name on its server, or conn.CONNECTOR.TOOL.
      - in: query
        name: type
        schema:
          type: string
        description: The type of event, such as connector_called.
      - in: query
        name: until
        schema:
          type: string
        description: Up to and including this ISO 8601 date or time.
      tags:
      - audit
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/x-ndjson:
              schema:
                type: string
            text/csv:
              schema:
                type: string
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/calls/{call_id}:
    get:
      operationId: calls_retrieve
      summary: Read a call
      parameters:
      - in: path
        name: call_id
        schema:
          type: string
        required: true
      - in: query
        name: wait
        schema:
          type: number
          format: double
        description: Seconds to wait for its end, 60 at most.
      tags:
      - calls
      security:
      - runToken: []
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Call'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/calls/{call_id}/result:
    get:
      operationId: calls_result_retrieve
      summary: Read on in a cut result, or pick from it
      parameters:
      - in: path
        name: call_id
        schema:
          type: string
        required: true
      - in: query
        name: offset
        schema:
          type: integer
          minimum: 0
          default: 0
        description: The character to start at.
      - in: query
        name: select
        schema:
          type: string
          default: ''
          maxLength: 1000
        description: JMESPath.
      tags:
      - calls
      security:
      - runToken: []
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ResultPart'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connections:
    get:
      operationId: list_connections
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - connections
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedConnectionList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: create_connection
      tags:
      - connections
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EndpointRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Connection'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connections/{id}:
    get:
      operationId: get_connection
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - connections
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Connection'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: change_connection
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - connections
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedEndpointRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Connection'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: delete_connection
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - connections
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/connectors:
    get:
      operationId: list_connectors
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - connectors
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedConnectorList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: create_connector
      tags:
      - connectors
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewConnectorRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Connector'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}:
    get:
      operationId: get_connector
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - connectors
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Connector'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: change_connector
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - connectors
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedConnectorSettingsRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Connector'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: delete_connector
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - connectors
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/authorize:
    post:
      operationId: authorize_company_account
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - keys
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SignInAddress'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/disconnect:
    post:
      operationId: disconnect_company_account
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - keys
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/history:
    get:
      operationId: list_history
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - connectors
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedHistoryLineList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/live:
    post:
      operationId: make_connector_live
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - connectors
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UnderstoodRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Connector'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/operations:
    get:
      operationId: list_operations
      description: The operations of the connector's OpenAPI document, as it was last
        read.
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      - in: query
        name: q
        schema:
          type: string
        description: Words that must all occur.
      - in: path
        name: slug
        schema:
          type: string
        required: true
      - in: query
        name: tag
        schema:
          type: string
      tags:
      - connectors
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedOperationList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/pause:
    post:
      operationId: pause_connector
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - connectors
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Connector'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/people:
    get:
      operationId: list_peoples_keys
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - keys
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedPersonsKeyList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/preset:
    post:
      operationId: apply_preset
      description: Sets all the tool switches of a Google connector.
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - connectors
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PresetRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SwitchedOn'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/refresh:
    post:
      operationId: refresh_tools
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - connectors
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TrialKeyRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TestOutcome'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/resume:
    post:
      operationId: resume_connector
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - connectors
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Connector'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/return:
    post:
      operationId: return_connector
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - connectors
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReturnRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Connector'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/review:
    post:
      operationId: send_connector_for_review
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - connectors
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Connector'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/test:
    post:
      operationId: test_connector
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - connectors
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TrialKeyRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TestOutcome'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/tools:
    get:
      operationId: list_tools
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - tools
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedToolList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: switch_tools
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - tools
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedSwitchesRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedToolList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/tools/{name}:
    get:
      operationId: get_tool
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - tools
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Tool'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: change_tool
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - tools
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedToolSettingsRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Tool'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/tools/{name}/confirm:
    post:
      operationId: confirm_tool_change
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - tools
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ConfirmationRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Tool'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/tools/{name}/reach:
    get:
      operationId: connectors_tools_reach_retrieve
      summary: List the agents and people with a way to a tool
      parameters:
      - in: query
        name: after
        schema:
          type: string
          default: ''
          maxLength: 254
        description: Taken from `next`.
      - in: query
        name: limit
        schema:
          type: integer
          maximum: 1000
          minimum: 1
          default: 200
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - explanations
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Reached'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/connectors/{slug}/toolsets:
    get:
      operationId: list_connector_toolsets
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - toolsets
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedToolsetList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: create_toolset
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - toolsets
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ToolsetSettingsRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Toolset'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/delegations:
    get:
      operationId: delegations_list
      parameters:
      - in: query
        name: agent
        schema:
          type: string
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - delegations
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedDelegationList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: delegations_create
      tags:
      - delegations
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DelegationRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Delegation'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/delegations/{id}:
    get:
      operationId: delegations_retrieve
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - delegations
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Delegation'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: delegations_partial_update
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - delegations
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedDelegationRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Delegation'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: delegations_destroy
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - delegations
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/deliveries/{id}/done:
    post:
      operationId: deliveries_done_create
      description: With the run's token or the one that collected it, or as an admin.
        The payload is erased.
      summary: Mark a delivery as done
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      security:
      - runToken: []
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Delivery'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/deliveries/{id}/extend:
    post:
      operationId: deliveries_extend_create
      summary: Keep a delivery for longer
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/LeaseRequest'
      security:
      - runToken: []
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Delivery'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/deliveries/{id}/retry:
    post:
      operationId: deliveries_retry_create
      summary: Offer a delivery again
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Delivery'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/deliveries/collect:
    post:
      operationId: deliveries_collect_create
      description: With the agent's own token. The oldest delivery comes with a trigger
        run in review mode.
      summary: Collect a delivery
      tags:
      - webhooks
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CollectRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Work'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/destinations:
    get:
      operationId: destinations_list
      description: For admins. Every change takes a session.
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - destinations
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedDestinationList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: destinations_create
      description: For admins. Every change takes a session.
      tags:
      - destinations
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DestinationRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DestinationWithKey'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/destinations/{id}:
    get:
      operationId: destinations_retrieve
      description: For admins. Every change takes a session.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - destinations
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Destination'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: destinations_partial_update
      description: For admins. Every change takes a session.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - destinations
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedDestinationSettingsRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DestinationWithKey'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: destinations_destroy
      description: For admins. Every change takes a session.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - destinations
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/destinations/{id}/test:
    post:
      operationId: destinations_test_create
      description: For admins. Every change takes a session.
      summary: Send a test to a destination
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - destinations
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DestinationTest'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/grants:
    get:
      operationId: grants_list
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - grants
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedGrantList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: grants_create
      tags:
      - grants
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GrantRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Grant'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/grants/{id}:
    get:
      operationId: grants_retrieve
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - grants
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Grant'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: grants_partial_update
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - grants
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedGrantExpiryRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Grant'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: grants_destroy
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - grants
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/hooks/{id}:
    post:
      operationId: hooks_create
      description: The signature is the credential. A repeat is answered with 200
        and the first delivery's id.
      summary: Deliver a signed message
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      requestBody:
        content:
          '*/*':
            schema:
              type: string
              format: binary
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Receipt'
          description: ''
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Receipt'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/inbox:
    get:
      operationId: inbox_list
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - inbox
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedNoticeList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/inbox/{id}/read:
    post:
      operationId: inbox_read_create
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - inbox
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/inbox/read:
    post:
      operationId: inbox_read_all
      tags:
      - inbox
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/invitations:
    get:
      operationId: invitations_list
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - invitations
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedInvitationList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: invitations_create
      description: Invites people. It takes an admin's session.
      tags:
      - invitations
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/InviteRequest'
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Invited'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/invitations/{id}:
    delete:
      operationId: invitations_destroy
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - invitations
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/invitations/{id}/renew:
    post:
      operationId: invitations_renew_create
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - invitations
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SentInvitation'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/me:
    get:
      operationId: me_retrieve
      tags:
      - me
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Me'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: me_partial_update
      tags:
      - me
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedOwnNameRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Me'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/me/connector-keys:
    get:
      operationId: list_own_keys
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - keys
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedOwnKeyList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/me/connector-keys/{slug}:
    put:
      operationId: save_own_key
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - keys
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PastedKeyRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OwnKey'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: remove_own_key
      parameters:
      - in: query
        name: alias
        schema:
          type: string
        description: One account. Without it, all of them go.
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - keys
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/me/connector-keys/{slug}/authorize:
    post:
      operationId: authorize_own_account
      parameters:
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - keys
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AccountToConnectRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SignInAddress'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/me/connector-keys/{slug}/diagnose:
    post:
      operationId: diagnose_own_accounts
      description: Makes one small read for each of the person's Google accounts and
        each built-in service.
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - keys
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedDiagnosisList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/me/front-ends:
    get:
      operationId: me_front_ends_list
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - me
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedFrontEndList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/me/front-ends/{id}:
    put:
      operationId: me_front_ends_update
      description: Lets this front end use your own keys. It takes a session, and
        no body.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - me
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FrontEnd'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: me_front_ends_destroy
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - me
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/me/standing-approvals:
    get:
      operationId: me_standing_approvals_list
      summary: List your standing approvals
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - approvals
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedOwnStandingApprovalList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/me/standing-approvals/{standing_id}:
    delete:
      operationId: me_standing_approvals_destroy
      summary: Withdraw a standing approval
      parameters:
      - in: path
        name: standing_id
        schema:
          type: string
        required: true
      tags:
      - approvals
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/models:
    get:
      operationId: models_list
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - models
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedLanguageModelList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: models_create
      tags:
      - models
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/LanguageModelRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LanguageModel'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/models/{id}:
    get:
      operationId: models_retrieve
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - models
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LanguageModel'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: models_partial_update
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - models
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedLanguageModelRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LanguageModel'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: models_destroy
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - models
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/models/{id}/test:
    post:
      operationId: models_test
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - models
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelTest'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/organisation:
    get:
      operationId: organisation_retrieve
      tags:
      - organisation
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Organisation'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: organisation_partial_update
      tags:
      - organisation
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedOrganisationRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Organisation'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/people:
    get:
      operationId: people_list
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - people
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedPersonList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: people_create
      description: Invites people. It takes an admin's session.
      tags:
      - people
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/InviteRequest'
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Invited'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/people/{id}:
    get:
      operationId: people_retrieve
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - people
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Person'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: people_partial_update
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - people
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedPersonRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Person'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: people_destroy
      description: Offboards the person.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - people
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/rules:
    get:
      operationId: rules_list
      summary: List the rules
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - rules
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedRuleList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: rules_create
      summary: Add a rule
      tags:
      - rules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RuleRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Rule'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/rules/{id}:
    get:
      operationId: rules_retrieve
      summary: Read a rule
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - rules
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Rule'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: rules_partial_update
      summary: Change a rule
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - rules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedRuleRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Rule'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: rules_destroy
      summary: Delete a rule
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - rules
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/rules/try:
    post:
      operationId: rules_try_create
      summary: Try a condition on a sample call, sending nothing
      tags:
      - rules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SampleCallRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RuleTrial'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/runs:
    post:
      operationId: runs_create
      summary: Open a run
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewRunRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OpenedRun'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/runs/{run_id}:
    delete:
      operationId: runs_destroy
      summary: End a run and its waiting approvals
      parameters:
      - in: path
        name: run_id
        schema:
          type: string
        required: true
      tags:
      - runs
      security:
      - runToken: []
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/runs/{run_id}/calls:
    get:
      operationId: runs_calls_list
      summary: List a run's calls
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      - in: path
        name: run_id
        schema:
          type: string
        required: true
      tags:
      - calls
      security:
      - runToken: []
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedCallList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: runs_calls_create
      summary: Call a tool
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: A repeat gets the first call.
      - in: path
        name: run_id
        schema:
          type: string
        required: true
      - in: query
        name: wait
        schema:
          type: number
          format: double
        description: Seconds to wait for an approval, 60 at most.
      tags:
      - calls
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewCallRequest'
        required: true
      security:
      - runToken: []
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Call'
          description: ''
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Call'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/runs/{run_id}/handoff:
    post:
      operationId: runs_handoff_create
      summary: Hand a run on
      parameters:
      - in: path
        name: run_id
        schema:
          type: string
        required: true
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/HandOffRequest'
        required: true
      security:
      - runToken: []
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OpenedRun'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/runs/{run_id}/tools:
    get:
      operationId: runs_tools_retrieve
      summary: List the tools on offer
      parameters:
      - in: query
        name: format
        schema:
          enum:
          - openai
          - anthropic
          type: string
          x-spec-enum-id: d50c28ee47d15cb9
          minLength: 1
        description: |-
          Give each tool in that vendor's shape.

          * `openai` - openai
          * `anthropic` - anthropic
      - in: query
        name: q
        schema:
          type: string
          maxLength: 500
        description: The best 50 matches, in order.
      - in: path
        name: run_id
        schema:
          type: string
        required: true
      tags:
      - runs
      security:
      - runToken: []
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Offer'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/schema:
    get:
      operationId: schema_retrieve
      description: This document. It needs no token.
      tags:
      - schema
      responses:
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/scim-tokens:
    get:
      operationId: scim_tokens_list
      description: Tokens for /scim/v2, which work nowhere else. Making one takes
        a session with a recent sign-in.
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - scim-tokens
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedScimTokenList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: scim_tokens_create
      description: Tokens for /scim/v2, which work nowhere else. Making one takes
        a session with a recent sign-in.
      tags:
      - scim-tokens
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ScimTokenRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewScimToken'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/scim-tokens/{id}:
    delete:
      operationId: scim_tokens_destroy
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - scim-tokens
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/sso:
    get:
      operationId: sso_retrieve
      description: The organisation's OpenID Connect provider. Changing it takes a
        session with a recent sign-in.
      tags:
      - sso
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Sso'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: sso_partial_update
      description: The organisation's OpenID Connect provider. Changing it takes a
        session with a recent sign-in.
      tags:
      - sso
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedSsoRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Sso'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: sso_destroy
      description: The organisation's OpenID Connect provider. Changing it takes a
        session with a recent sign-in.
      tags:
      - sso
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/sso/groups:
    get:
      operationId: sso_groups_list
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - sso
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedGroupTeamList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: sso_groups_create
      tags:
      - sso
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GroupTeamRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GroupTeam'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/sso/groups/{id}:
    delete:
      operationId: sso_groups_destroy
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - sso
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/sso/required:
    get:
      operationId: sso_required_retrieve
      description: Whether a password no longer opens the organisation. Changing it
        takes a session with a recent sign-in.
      tags:
      - sso
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SsoRequirement'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    put:
      operationId: sso_required_update
      description: Whether a password no longer opens the organisation. Changing it
        takes a session with a recent sign-in.
      tags:
      - sso
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SsoRequirementRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SsoRequirement'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/standing-approvals:
    get:
      operationId: standing_approvals_list
      summary: List your standing approvals or, as an admin, everyone's
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - approvals
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedStandingApprovalList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: standing_approvals_create
      summary: Give a standing approval, in a session
      tags:
      - approvals
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewStandingApprovalRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StandingApproval'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/standing-approvals/{standing_id}:
    delete:
      operationId: standing_approvals_destroy
      summary: 'Withdraw a standing approval: your own or, as an admin, anyone''s'
      parameters:
      - in: path
        name: standing_id
        schema:
          type: string
        required: true
      tags:
      - approvals
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/teams:
    get:
      operationId: teams_list
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - teams
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedTeamList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: teams_create
      tags:
      - teams
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TeamRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Team'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/teams/{id}:
    get:
      operationId: teams_retrieve
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - teams
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Team'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: teams_partial_update
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - teams
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedTeamRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Team'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: teams_destroy
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - teams
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/tokens:
    get:
      operationId: tokens_list
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - tokens
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedTokenList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: tokens_create
      tags:
      - tokens
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TokenOrderRequest'
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewToken'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/tokens/{id}:
    get:
      operationId: tokens_retrieve
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - tokens
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Token'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: tokens_partial_update
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - tokens
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedTokenNameRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Token'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: tokens_destroy
      description: Revokes the token.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - tokens
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/toolsets:
    get:
      operationId: list_toolsets
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - toolsets
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedToolsetList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/toolsets/{id}:
    get:
      operationId: get_toolset
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - toolsets
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Toolset'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: change_toolset
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - toolsets
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedToolsetSettingsRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Toolset'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: delete_toolset
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - toolsets
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/toolsets/{id}/agents/{slug}:
    put:
      operationId: give_toolset
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - toolsets
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UnderstoodRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Toolset'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: take_toolset
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - toolsets
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/webhooks:
    get:
      operationId: webhooks_list
      parameters:
      - in: query
        name: agent
        schema:
          type: string
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      tags:
      - webhooks
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedWebhookList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    post:
      operationId: webhooks_create
      tags:
      - webhooks
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WebhookRequest'
        required: true
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookWithSecret'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/webhooks/{id}:
    get:
      operationId: webhooks_retrieve
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Webhook'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    patch:
      operationId: webhooks_partial_update
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedWebhookSettingsRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Webhook'
          description: ''
        default:
          $ref: '#/components/responses/Error'
    delete:
      operationId: webhooks_destroy
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      security:
      - token: []
      - session: []
      responses:
        '204':
          description: No response body
        default:
          $ref: '#/components/responses/Error'
  /api/webhooks/{id}/deliveries:
    get:
      operationId: webhooks_deliveries_list
      summary: List a webhook's deliveries, without their payloads
      parameters:
      - name: cursor
        required: false
        in: query
        description: The pagination cursor value.
        schema:
          type: string
      - in: path
        name: id
        schema:
          type: string
        required: true
      - name: limit
        required: false
        in: query
        description: Number of results to return per page.
        schema:
          type: integer
      - in: query
        name: state
        schema:
          type: string
        description: waiting, collected, done, failed
      tags:
      - webhooks
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedDeliveryList'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/webhooks/{id}/rotate:
    post:
      operationId: webhooks_rotate_create
      summary: Change a webhook's secret
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RotationRequest'
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookWithSecret'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/webhooks/{id}/test:
    post:
      operationId: webhooks_test_create
      summary: Store a test delivery
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      security:
      - token: []
      - session: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Delivery'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /api/why:
    get:
      operationId: why_retrieve
      summary: Explain each check of a call, without making it
      parameters:
      - in: query
        name: agent
        schema:
          type: string
          minLength: 1
          maxLength: 100
        description: The agent's slug.
        required: true
      - in: query
        name: conversation
        schema:
          type: string
          default: ''
          maxLength: 64
        description: A run's id, or `clients` for the asker's MCP clients. Empty is
          a new one.
      - in: query
        name: person
        schema:
          type: string
          default: ''
          maxLength: 254
        description: The asker's email. With none, the call is a trigger's.
      - in: query
        name: tool
        schema:
          type: string
          minLength: 1
          maxLength: 250
        description: Either of the tool's names, or conn.SLUG.resources/read or conn.SLUG.prompts/get.
        required: true
      tags:
      - explanations
      security:
      - token: []
      - session: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Explanation'
          description: ''
        default:
          $ref: '#/components/responses/Error'
  /v1/chat/completions:
    post:
      operationId: chat_completions
      summary: Ask the agent's model
      description: OpenAI's chat completions. Patchbay picks the model, so `model`
        is ignored.
      tags:
      - runs
      security:
      - runToken: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: true
      responses:
        '200':
          description: A completion, or with `stream` its chunks.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: true
            text/event-stream:
              schema:
                type: string
        default:
          description: A failure, in OpenAI's shape.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: true
  /healthz:
    get:
      operationId: healthz
      description: Answers while the process runs.
      tags:
      - health
      responses:
        '200':
          description: Healthy.
          content:
            application/json:
              schema:
                type: object
                required:
                - status
                properties:
                  status:
                    type: string
                    enum:
                    - ok
        default:
          $ref: '#/components/responses/Error'
  /readyz:
    get:
      operationId: readyz
      description: Answers 200 while the database can be read.
      tags:
      - health
      responses:
        '200':
          description: Healthy.
          content:
            application/json:
              schema:
                type: object
                required:
                - status
                properties:
                  status:
                    type: string
                    enum:
                    - ok
        default:
          $ref: '#/components/responses/Error'
components:
  schemas:
    Account:
      type: object
      properties:
        alias:
          type: string
        account:
          type: string
        works:
          type: boolean
        added_at:
          type: string
          format: date-time
        scopes:
          type: array
          items:
            type: string
      required:
      - account
      - added_at
      - alias
      - scopes
      - works
    AccountToConnectRequest:
      type: object
      properties:
        alias:
          type: string
          description: Where a person may connect several accounts.
          maxLength: 200
      additionalProperties: false
    Agent:
      type: object
      properties:
        id:
          type: string
          readOnly: true
        slug:
          type: string
          readOnly: true
        name:
          type: string
          maxLength: 80
        team:
          type: string
          nullable: true
        instructions:
          type: string
          maxLength: 50000
        model:
          type: string
          nullable: true
        routed:
          type: boolean
          description: It reaches its model through Patchbay.
        active:
          type: boolean
        open_to_anyone:
          type: boolean
          readOnly: true
          description: True until its first delegation.
        hands_on_to:
          type: array
          items:
            type: string
          maxItems: 500
        approvers:
          type: array
          items:
            type: string
          maxItems: 500
        approve_from_risk:
          enum:
          - low
          - medium
          - high
          - critical
          - ''
          - null
          type: string
          description: |-
            * `low` - Low
            * `medium` - Medium
            * `high` - High
            * `critical` - Critical
          x-spec-enum-id: e88e28221543c897
          nullable: true
        approval_seconds:
          type: integer
          maximum: 604800
          minimum: 1
        trigger_approval_seconds:
          type: integer
          maximum: 604800
          minimum: 1
        discovery:
          enum:
          - automatic
          - all
          - search
          type: string
          x-spec-enum-id: a9faa643b71e426d
          description: |-
            How an MCP client learns of its tools.

            * `automatic` - Search first when there are more than 50
            * `all` - List them all
            * `search` - Search first
        daily_tokens:
          type: integer
          maximum: 1000000000000
          minimum: 0
          format: int64
          nullable: true
          description: Model tokens per day in all, counted in UTC. Null is no limit.
        daily_tokens_per_person:
          type: integer
          maximum: 1000000000000
          minimum: 0
          format: int64
          nullable: true
          description: The same, for each person that it acts for.
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - created_at
      - id
      - name
      - open_to_anyone
      - slug
    AgentCopyRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 80
      additionalProperties: false
    AgentRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 80
        team:
          type: string
          nullable: true
        instructions:
          type: string
          maxLength: 50000
        model:
          type: string
          nullable: true
        routed:
          type: boolean
          description: It reaches its model through Patchbay.
        active:
          type: boolean
        hands_on_to:
          type: array
          items:
            type: string
          maxItems: 500
        approvers:
          type: array
          items:
            type: string
          maxItems: 500
        approve_from_risk:
          enum:
          - low
          - medium
          - high
          - critical
          - ''
          - null
          type: string
          description: |-
            * `low` - Low
            * `medium` - Medium
            * `high` - High
            * `critical` - Critical
          x-spec-enum-id: e88e28221543c897
          nullable: true
        approval_seconds:
          type: integer
          maximum: 604800
          minimum: 1
        trigger_approval_seconds:
          type: integer
          maximum: 604800
          minimum: 1
        discovery:
          enum:
          - automatic
          - all
          - search
          type: string
          x-spec-enum-id: a9faa643b71e426d
          description: |-
            How an MCP client learns of its tools.

            * `automatic` - Search first when there are more than 50
            * `all` - List them all
            * `search` - Search first
        daily_tokens:
          type: integer
          maximum: 1000000000000
          minimum: 0
          format: int64
          nullable: true
          description: Model tokens per day in all, counted in UTC. Null is no limit.
        daily_tokens_per_person:
          type: integer
          maximum: 1000000000000
          minimum: 0
          format: int64
          nullable: true
          description: The same, for each person that it acts for.
      required:
      - name
      additionalProperties: false
    ApprovalCard:
      type: object
      properties:
        id:
          type: string
        url:
          type: string
          readOnly: true
        call:
          type: string
        status:
          enum:
          - waiting_approval
          - running
          - ok
          - tool_error
          - failed
          - refused
          - rejected
          - expired
          type: string
          x-spec-enum-id: aca7fcb13a032766
          description: |-
            The call's status.

            * `waiting_approval` - waiting_approval
            * `running` - running
            * `ok` - ok
            * `tool_error` - tool_error
            * `failed` - failed
            * `refused` - refused
            * `rejected` - rejected
            * `expired` - expired
        code:
          type: string
        message:
          type: string
        details:
          type: string
        agent:
          type: string
        person:
          type: string
        connector:
          type: string
        tool:
          type: string
        kind:
          enum:
          - read
          - write
          - destructive
          type: string
          description: |-
            * `read` - Read
            * `write` - Write
            * `destructive` - Destructive
          x-spec-enum-id: bea578e56702a266
        arguments:
          nullable: true
        rules:
          type: array
          items:
            type: string
          description: Those that held it.
        not_covered:
          type: string
          description: Which bound of a standing approval it is outside.
        conversation:
          allOf:
          - $ref: '#/components/schemas/Reading'
          description: As it was when the call was made.
        leak:
          type: string
          description: How it could carry that away.
        approvers:
          type: array
          items:
            type: string
          readOnly: true
          description: Those whose word is still awaited.
        expires_at:
          type: string
          format: date-time
      required:
      - agent
      - approvers
      - arguments
      - call
      - code
      - connector
      - conversation
      - details
      - expires_at
      - id
      - kind
      - leak
      - message
      - not_covered
      - person
      - status
      - tool
      - url
    ApproveRequest:
      type: object
      properties:
        standing_hours:
          type: integer
          maximum: 720
          minimum: 1
          description: Also approve this tool for this agent for so long, outside
            review mode.
      additionalProperties: false
    AwaitedApproval:
      type: object
      properties:
        id:
          type: string
        url:
          type: string
          format: uri
        approvers:
          type: array
          items:
            type: string
            format: email
        expires_at:
          type: string
          format: date-time
      required:
      - approvers
      - expires_at
      - id
      - url
    Call:
      type: object
      properties:
        id:
          type: string
        status:
          enum:
          - waiting_approval
          - running
          - ok
          - tool_error
          - failed
          - refused
          - rejected
          - expired
          type: string
          description: |-
            * `waiting_approval` - waiting_approval
            * `running` - running
            * `ok` - ok
            * `tool_error` - tool_error
            * `failed` - failed
            * `refused` - refused
            * `rejected` - rejected
            * `expired` - expired
          x-spec-enum-id: aca7fcb13a032766
        result:
          type: object
          additionalProperties: {}
          nullable: true
          description: The MCP result. Null when there is none, or it is not kept.
        details:
          type: string
        connector:
          type: string
          nullable: true
        tool:
          type: string
        review_mode:
          type: boolean
        conversation:
          $ref: '#/components/schemas/Reading'
        pinned:
          type: boolean
        code:
          type: string
        message:
          type: string
        fix_url:
          type: string
          format: uri
          nullable: true
        retry_after:
          type: integer
          description: Seconds that the server asks this key to wait.
        approval:
          $ref: '#/components/schemas/AwaitedApproval'
        redacted:
          type: object
          additionalProperties:
            type: integer
          description: 'Where the connector redacts: counts by kind, `fields` and
            `patterns`. `unchecked` counts files.'
      required:
      - connector
      - conversation
      - details
      - id
      - pinned
      - result
      - review_mode
      - status
      - tool
    Chain:
      type: object
      properties:
        signed:
          type: boolean
          description: Whether the chain's ends are as Patchbay signed them.
        chained:
          type: integer
        removed:
          type: integer
        waiting:
          type: integer
        retention_days:
          type: integer
          nullable: true
        checkpoint:
          type: object
          additionalProperties: {}
          nullable: true
          readOnly: true
          description: Of the present end, to keep elsewhere.
      required:
      - chained
      - checkpoint
      - removed
      - retention_days
      - signed
      - waiting
    CollectRequest:
      type: object
      properties:
        lease_seconds:
          type: integer
          maximum: 86400
          minimum: 1
          default: 300
          description: Unless it is done or extended by then, the delivery is offered
            again.
        wait:
          type: number
          format: double
          minimum: 0
          default: 0.0
          description: Seconds to wait for one, 60 at most.
      additionalProperties: false
    ConfirmationRequest:
      type: object
      properties:
        digest:
          type: string
          minLength: 1
          description: The pending change that was read.
          maxLength: 64
      additionalProperties: false
    Connection:
      type: object
      properties:
        kind:
          type: string
          description: mcp, openapi, google, stdio
          maxLength: 100
        address:
          type: string
          maxLength: 4000
        secret_address:
          type: boolean
          description: Keeps the address's path like a key. A secret in its query
            always is.
        header:
          type: string
          description: The header or query parameter for the key.
          maxLength: 200
        key_format:
          type: string
          description: bearer, raw, prefix, basic, query, oauth, none
          maxLength: 100
        key_prefix:
          type: string
          maxLength: 200
        id:
          type: string
          readOnly: true
        connectors:
          type: array
          items:
            type: string
          readOnly: true
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - address
      - connectors
      - created_at
      - id
    Connector:
      type: object
      description: Someone who does not manage the connector gets only `slug`, `name`,
        `state`, `health` and `key_mode`.
      properties:
        kind:
          type: string
          description: mcp, openapi, google, stdio
          maxLength: 100
        address:
          type: string
        secret_address:
          type: boolean
          description: Keeps the address's path like a key. A secret in its query
            always is.
        header:
          type: string
          description: The header or query parameter for the key.
          maxLength: 200
        key_format:
          type: string
          description: bearer, raw, prefix, basic, query, oauth, none
          maxLength: 100
        key_prefix:
          type: string
          maxLength: 200
        name:
          type: string
          maxLength: 1000
        key_mode:
          type: string
          description: company, each_person, both
          maxLength: 100
        acting_for:
          type: boolean
        acting_for_header:
          type: string
          maxLength: 200
        extra_headers:
          type: object
          additionalProperties:
            type: string
            nullable: true
          nullable: true
          description: Values read back as null, and a null keeps the stored one.
        note_for_agents:
          type: string
        note_for_people:
          type: string
        hourly_limit:
          type: integer
          maximum: 1000000000
          minimum: 1
          nullable: true
        allow_destructive:
          type: boolean
        hold_changes:
          type: boolean
        allow_sampling:
          type: boolean
        raised_caps:
          type: boolean
        timeout_seconds:
          type: number
          format: double
          nullable: true
        text_cap:
          type: integer
          maximum: 1000000000
          minimum: 1
          nullable: true
        sensitive:
          type: boolean
          description: What it returns stays on a local model.
        redact:
          allOf:
          - $ref: '#/components/schemas/Redact'
          nullable: true
        oauth_client:
          allOf:
          - $ref: '#/components/schemas/OAuthClient'
          nullable: true
        document_url:
          type: string
          nullable: true
          maxLength: 4000
        operations:
          type: array
          items:
            type: string
          nullable: true
          description: Each a name, a method and path, or `tag:` and a tag. Empty
            picks them all.
        test_operation:
          type: string
          nullable: true
          description: A GET with no arguments, to try a key with.
        services:
          type: array
          items:
            type: string
          nullable: true
          description: Google only. drive, gmail, calendar, sheets, docs. Null is
            all five.
        writable:
          type: array
          items:
            type: string
          nullable: true
          description: Google only. The services and added APIs that may be written
            to.
        added_apis:
          type: array
          items:
            type: string
          nullable: true
          description: Google only. Other APIs by name and version, such as `tasks:v1`.
            The next test reads them.
        outbound_allowlist:
          type: array
          items:
            type: string
          nullable: true
          description: Google only. Addresses and domains. Null is no bound, and an
            empty list allows nobody.
        escape_hatch:
          type: boolean
          nullable: true
          description: Google only.
        slug:
          type: string
        state:
          enum:
          - draft
          - live
          - paused
          - needs_attention
          type: string
          description: |-
            * `draft` - Draft
            * `live` - Live
            * `paused` - Paused
            * `needs_attention` - Needs attention
          x-spec-enum-id: c1cf65dd7b9573f1
        health:
          enum:
          - working
          - failing
          - unknown
          type: string
          x-spec-enum-id: 806e837e2871e360
          description: |-
            From real calls and listings.

            * `working` - Working
            * `failing` - Failing
            * `unknown` - Unknown
        health_message:
          type: string
          description: Why it is failing.
        connection:
          type: string
        has_company_key:
          type: boolean
        company_account:
          type: string
          description: Its email, where the sign-in named one.
        company_scopes:
          type: array
          items:
            type: string
        oauth_redirect_uri:
          type: string
          description: To register with the OAuth client.
        tools_in_use:
          type: integer
        agents:
          type: array
          items:
            type: string
        people_with_key:
          type: integer
        changes_waiting:
          type: integer
        last_test:
          allOf:
          - $ref: '#/components/schemas/LastTest'
          nullable: true
        listed_at:
          type: string
          format: date-time
          nullable: true
        listing_error:
          type: string
          description: Why the last automatic listing failed.
        listing_failures:
          type: integer
          description: Automatic listings that failed in a row.
        listing_failed_at:
          type: string
          format: date-time
          nullable: true
        next_listing_at:
          type: string
          format: date-time
          nullable: true
          description: Null if only by hand.
        in_review:
          type: boolean
        review_note:
          type: string
        paused_by:
          type: string
          nullable: true
        created_by:
          type: string
          nullable: true
        created_at:
          type: string
          format: date-time
      required:
      - health
      - name
      - slug
      - state
    Covering:
      type: object
      properties:
        id:
          type: string
        person:
          type: string
          format: email
        covers:
          enum:
          - me
          - approver
          - triggers
          type: string
          description: |-
            * `me` - What its giver asks for
            * `approver` - The approver's part of what others ask for
            * `triggers` - The agent's triggers
          x-spec-enum-id: 9d483a67e1930ac6
        calls_per_day:
          type: integer
          nullable: true
        expires_at:
          type: string
          format: date-time
      required:
      - calls_per_day
      - covers
      - expires_at
      - id
      - person
    DecideRequest:
      type: object
      properties:
        reason:
          type: string
          description: The agent is told this.
          maxLength: 400
        ids:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 40
          maxItems: 250
          minItems: 1
        decision:
          enum:
          - approve
          - reject
          type: string
          description: |-
            * `approve` - approve
            * `reject` - reject
          x-spec-enum-id: 55f4f79b5c0ebf21
      required:
      - decision
      - ids
      additionalProperties: false
    Decided:
      type: object
      properties:
        id:
          type: string
        decided:
          type: boolean
          readOnly: true
          description: Whether your decision was taken. If not, `code` says why.
        status:
          type: string
          nullable: true
          readOnly: true
          description: The call's status, when it was.
        code:
          type: string
          readOnly: true
        message:
          type: string
          readOnly: true
      required:
      - code
      - decided
      - id
      - message
      - status
    Delegation:
      type: object
      properties:
        id:
          type: string
          readOnly: true
        agent:
          type: string
        person:
          type: string
          nullable: true
        team:
          type: string
          nullable: true
        everybody:
          type: boolean
        expires_at:
          type: string
          format: date-time
          nullable: true
        risk_limit:
          enum:
          - low
          - medium
          - high
          - critical
          - null
          type: string
          description: |-
            * `low` - Low
            * `medium` - Medium
            * `high` - High
            * `critical` - Critical
          x-spec-enum-id: e88e28221543c897
          nullable: true
        daily_budget:
          type: integer
          maximum: 1000000000
          minimum: 0
          nullable: true
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - agent
      - created_at
      - id
    DelegationRequest:
      type: object
      properties:
        agent:
          type: string
        person:
          type: string
          nullable: true
        team:
          type: string
          nullable: true
        everybody:
          type: boolean
        expires_at:
          type: string
          format: date-time
          nullable: true
        risk_limit:
          enum:
          - low
          - medium
          - high
          - critical
          - null
          type: string
          description: |-
            * `low` - Low
            * `medium` - Medium
            * `high` - High
            * `critical` - Critical
          x-spec-enum-id: e88e28221543c897
          nullable: true
        daily_budget:
          type: integer
          maximum: 1000000000
          minimum: 0
          nullable: true
        understood:
          type: boolean
          writeOnly: true
          description: An admin's answer to the shared-key warning.
      required:
      - agent
      additionalProperties: false
    Delivery:
      type: object
      properties:
        id:
          type: string
        webhook:
          type: string
        sender_id:
          type: string
          description: What the sender calls it. Outsider text.
        content_type:
          type: string
          description: As the sender gave it. Outsider text.
        size:
          type: integer
          description: Of the payload, in bytes.
        state:
          enum:
          - waiting
          - collected
          - done
          - failed
          type: string
          description: |-
            * `waiting` - waiting
            * `collected` - collected
            * `done` - done
            * `failed` - failed
          x-spec-enum-id: b04ea434f5e7bb8a
        attempts:
          type: integer
          description: How often it has been collected.
        run:
          type: string
          description: Empty until it is collected.
        received_at:
          type: string
          format: date-time
        lease_until:
          type: string
          format: date-time
          nullable: true
      required:
      - attempts
      - content_type
      - id
      - lease_until
      - received_at
      - run
      - sender_id
      - size
      - state
      - webhook
    Destination:
      type: object
      properties:
        name:
          type: string
        sends:
          type: array
          items:
            enum:
            - alerts
            - events
            type: string
            description: |-
              * `alerts` - alerts
              * `events` - events
            x-spec-enum-id: 26b9fc8d5d4cb9dd
          maxItems: 10
        id:
          type: string
          readOnly: true
        kind:
          enum:
          - slack
          - teams
          - webhook
          - splunk
          - otlp
          type: string
          description: |-
            * `slack` - Slack
            * `teams` - Microsoft Teams
            * `webhook` - Signed webhook
            * `splunk` - Splunk
            * `otlp` - OpenTelemetry logs
          x-spec-enum-id: 414faf6bb5401964
        has_key:
          type: boolean
          readOnly: true
        feeds:
          type: array
          items:
            $ref: '#/components/schemas/Feed'
          readOnly: true
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - created_at
      - feeds
      - has_key
      - id
      - kind
      - name
      - sends
    DestinationRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
        address:
          type: string
          writeOnly: true
          nullable: true
          description: Never read back. A new one destroys the stored key. Slack with
            only a bot token needs none.
        key:
          type: string
          writeOnly: true
          nullable: true
          description: A signing secret, a Splunk or OTLP token, or a Slack bot token.
            Null removes it.
        sends:
          type: array
          items:
            enum:
            - alerts
            - events
            type: string
            description: |-
              * `alerts` - alerts
              * `events` - events
            x-spec-enum-id: 26b9fc8d5d4cb9dd
          maxItems: 10
        history:
          type: boolean
          writeOnly: true
          description: False starts events from now, instead of from the oldest.
        kind:
          enum:
          - slack
          - teams
          - webhook
          - splunk
          - otlp
          type: string
          description: |-
            * `slack` - Slack
            * `teams` - Microsoft Teams
            * `webhook` - Signed webhook
            * `splunk` - Splunk
            * `otlp` - OpenTelemetry logs
          x-spec-enum-id: 414faf6bb5401964
      required:
      - kind
      - name
      - sends
      additionalProperties: false
    DestinationTest:
      type: object
      properties:
        ok:
          type: boolean
        message:
          type: string
      required:
      - message
      - ok
    DestinationWithKey:
      type: object
      properties:
        name:
          type: string
        key:
          type: string
          nullable: true
          readOnly: true
          description: A signing secret that Patchbay made. Shown once.
        sends:
          type: array
          items:
            enum:
            - alerts
            - events
            type: string
            description: |-
              * `alerts` - alerts
              * `events` - events
            x-spec-enum-id: 26b9fc8d5d4cb9dd
          maxItems: 10
        id:
          type: string
          readOnly: true
        kind:
          enum:
          - slack
          - teams
          - webhook
          - splunk
          - otlp
          type: string
          description: |-
            * `slack` - Slack
            * `teams` - Microsoft Teams
            * `webhook` - Signed webhook
            * `splunk` - Splunk
            * `otlp` - OpenTelemetry logs
          x-spec-enum-id: 414faf6bb5401964
        has_key:
          type: boolean
          readOnly: true
        feeds:
          type: array
          items:
            $ref: '#/components/schemas/Feed'
          readOnly: true
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - created_at
      - feeds
      - has_key
      - id
      - key
      - kind
      - name
      - sends
    Diagnosis:
      type: object
      properties:
        alias:
          type: string
        account:
          type: string
        ok:
          type: boolean
        services:
          type: array
          items:
            $ref: '#/components/schemas/ServiceFinding'
        tools:
          $ref: '#/components/schemas/Standings'
      required:
      - account
      - alias
      - ok
      - services
      - tools
    Difference:
      type: object
      properties:
        field:
          type: string
        lines:
          type: array
          items:
            type: string
      required:
      - field
      - lines
    EndpointRequest:
      type: object
      properties:
        understood:
          type: boolean
          writeOnly: true
          description: An admin's answer to the shared-key warning.
        kind:
          type: string
          minLength: 1
          description: mcp, openapi, google, stdio
          maxLength: 100
        address:
          type: string
          minLength: 1
          maxLength: 4000
        secret_address:
          type: boolean
          description: Keeps the address's path like a key. A secret in its query
            always is.
        header:
          type: string
          description: The header or query parameter for the key.
          maxLength: 200
        key_format:
          type: string
          minLength: 1
          description: bearer, raw, prefix, basic, query, oauth, none
          maxLength: 100
        key_prefix:
          type: string
          maxLength: 200
      required:
      - address
      additionalProperties: false
    Explanation:
      type: object
      properties:
        code:
          type: string
          nullable: true
        message:
          type: string
          nullable: true
        fix_url:
          type: string
          nullable: true
          readOnly: true
        agent:
          type: string
        person:
          type: string
          nullable: true
        tool:
          type: string
        verdict:
          type: string
          description: allowed, waiting_approval or refused, if the arguments fit.
        key_kind:
          type: string
          nullable: true
        retry_after:
          type: integer
          description: The seconds left of a wait that the server has asked for, or
            0.
        approvers:
          type: array
          items:
            type: array
            items:
              type: string
          readOnly: true
          description: One person from each list would have to approve.
        standing_approval:
          type: boolean
          description: Within their bounds, they cover it.
        covered_by:
          type: array
          items:
            $ref: '#/components/schemas/Covering'
          description: The standing approvals that would fill a seat.
        not_covered:
          type: string
          description: Why others that name the tool would not.
        conversation:
          $ref: '#/components/schemas/Reading'
        leak:
          type: string
          nullable: true
          description: How the call could carry that away.
        held_by_rules:
          type: array
          items:
            type: string
          readOnly: true
          description: Rules that ask for approval whatever the arguments.
        undecided_rules:
          type: array
          items:
            type: string
          readOnly: true
          description: Rules whose answer turns on the arguments.
        checks:
          type: array
          items:
            $ref: '#/components/schemas/Finding'
      required:
      - agent
      - approvers
      - checks
      - code
      - conversation
      - covered_by
      - fix_url
      - held_by_rules
      - key_kind
      - leak
      - message
      - not_covered
      - person
      - retry_after
      - standing_approval
      - tool
      - undecided_rules
      - verdict
    Feed:
      type: object
      properties:
        subject:
          type: string
          description: alerts, events or approvals.
        state:
          type: string
          description: working, slow, failing or unknown.
        behind:
          type: integer
          nullable: true
          description: How many it has yet to take.
        oldest_at:
          type: string
          format: date-time
          nullable: true
          description: When the oldest of those happened.
        delivered_at:
          type: string
          format: date-time
          nullable: true
        error:
          type: string
          description: Why the latest try failed.
      required:
      - behind
      - delivered_at
      - error
      - oldest_at
      - state
      - subject
    Finding:
      type: object
      properties:
        code:
          type: string
          nullable: true
        message:
          type: string
          nullable: true
        fix_url:
          type: string
          nullable: true
          readOnly: true
        check:
          type: string
        description:
          type: string
        result:
          type: string
          description: passed, failed or not_checked.
      required:
      - check
      - code
      - description
      - fix_url
      - message
      - result
    FrontEnd:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        agents:
          type: array
          items:
            type: string
          maxItems: 500
        allowed:
          type: boolean
          description: Whether it may use your own keys.
      required:
      - allowed
      - id
      - name
    Grant:
      type: object
      properties:
        expires_at:
          type: string
          format: date-time
          nullable: true
        id:
          type: string
          readOnly: true
        person:
          type: string
        team:
          type: string
      required:
      - id
      - person
      - team
    GrantRequest:
      type: object
      properties:
        expires_at:
          type: string
          format: date-time
          nullable: true
        person:
          type: string
        team:
          type: string
      required:
      - person
      - team
      additionalProperties: false
    GroupTeam:
      type: object
      properties:
        id:
          type: string
          readOnly: true
        group:
          type: string
          maxLength: 255
        team:
          type: string
      required:
      - group
      - id
      - team
    GroupTeamRequest:
      type: object
      properties:
        group:
          type: string
          minLength: 1
          maxLength: 255
        team:
          type: string
      required:
      - group
      - team
      additionalProperties: false
    HandOffRequest:
      type: object
      properties:
        agent:
          type: string
          minLength: 1
          description: The agent's slug.
          maxLength: 100
      required:
      - agent
      additionalProperties: false
    HistoryLine:
      type: object
      properties:
        tool:
          type: string
        code:
          type: string
        message:
          type: string
        waits:
          type: boolean
          description: Whether someone still has something to decide.
        diff:
          type: array
          items:
            $ref: '#/components/schemas/Difference'
        id:
          type: string
        at:
          type: string
          format: date-time
        actor:
          type: string
      required:
      - actor
      - at
      - code
      - diff
      - id
      - message
      - tool
      - waits
    Holder:
      type: object
      properties:
        agent:
          type: string
        toolsets:
          type: array
          items:
            type: string
        people:
          type: integer
          description: How many people have a way through this agent.
        code:
          type: string
          nullable: true
          description: Why nobody has, if nobody has.
        rules:
          type: array
          items:
            type: string
          description: Those that may hold or deny a call.
        standing_approvals:
          type: array
          items:
            $ref: '#/components/schemas/Naming'
          description: Those that name the tool.
        triggers:
          type: boolean
          readOnly: true
          description: Whether its triggers have a way.
      required:
      - agent
      - code
      - people
      - rules
      - standing_approvals
      - toolsets
      - triggers
    Invitation:
      type: object
      properties:
        name:
          type: string
          maxLength: 120
        role:
          enum:
          - admin
          - member
          type: string
          description: |-
            * `admin` - Admin
            * `member` - Member
          x-spec-enum-id: 13f41d897b84c2c5
        auditor:
          type: boolean
        roles:
          type: array
          items:
            type: string
            maxLength: 80
          maxItems: 50
        teams:
          type: array
          items:
            type: string
          maxItems: 500
        id:
          type: string
        email:
          type: string
        invited_by:
          type: string
          nullable: true
        expires_at:
          type: string
          format: date-time
        expired:
          type: boolean
        mailed:
          type: boolean
          description: False until a worker has handed its mail to the mail server.
      required:
      - email
      - expired
      - expires_at
      - id
      - invited_by
      - mailed
    InviteRequest:
      type: object
      properties:
        name:
          type: string
          maxLength: 120
        role:
          enum:
          - admin
          - member
          type: string
          description: |-
            * `admin` - Admin
            * `member` - Member
          x-spec-enum-id: 13f41d897b84c2c5
        auditor:
          type: boolean
        roles:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 80
          maxItems: 50
        teams:
          type: array
          items:
            type: string
          maxItems: 500
        email:
          type: string
          minLength: 1
          maxLength: 200000
        emails:
          oneOf:
          - type: string
          - type: array
            items:
              type: string
          minLength: 1
          description: A list, or text as it was pasted.
      additionalProperties: false
    Invited:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/SentInvitation'
        already_members:
          type: array
          items:
            type: string
      required:
      - already_members
      - results
    KeptArguments:
      type: object
      properties:
        arguments: {}
      required:
      - arguments
    LanguageModel:
      type: object
      properties:
        id:
          type: string
          readOnly: true
        name:
          type: string
          maxLength: 80
        model:
          type: string
          maxLength: 200
        clearance:
          enum:
          - internal
          - confidential
          - restricted
          type: string
          description: |-
            * `internal` - Internal
            * `confidential` - Confidential
            * `restricted` - Restricted
          x-spec-enum-id: 83e50f41f4391598
        local:
          type: boolean
        kind:
          enum:
          - openai
          - anthropic
          type: string
          x-spec-enum-id: a79f0658608a48d8
          description: |-
            The API that its server speaks.

            * `openai` - OpenAI-compatible
            * `anthropic` - Anthropic
        base_url:
          type: string
          nullable: true
          description: With none, the model only declares a clearance.
        has_key:
          type: boolean
          readOnly: true
        pin_target:
          type: boolean
          description: Pinned conversations move to this local model.
        request_settings:
          type: object
          additionalProperties: {}
          nullable: true
          description: Each replaces what a request says, and null leaves it out.
        context_tokens:
          type: integer
          nullable: true
          description: How much its server lets it read at once.
      required:
      - has_key
      - id
      - name
    LanguageModelRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 80
        model:
          type: string
          maxLength: 200
        clearance:
          enum:
          - internal
          - confidential
          - restricted
          type: string
          description: |-
            * `internal` - Internal
            * `confidential` - Confidential
            * `restricted` - Restricted
          x-spec-enum-id: 83e50f41f4391598
        local:
          type: boolean
        kind:
          enum:
          - openai
          - anthropic
          type: string
          x-spec-enum-id: a79f0658608a48d8
          description: |-
            The API that its server speaks.

            * `openai` - OpenAI-compatible
            * `anthropic` - Anthropic
        base_url:
          type: string
          nullable: true
          description: With none, the model only declares a clearance.
        key:
          type: string
          writeOnly: true
          nullable: true
          description: Empty keeps the stored key.
        remove_key:
          type: boolean
          writeOnly: true
        pin_target:
          type: boolean
          description: Pinned conversations move to this local model.
        request_settings:
          type: object
          additionalProperties: {}
          nullable: true
          description: Each replaces what a request says, and null leaves it out.
        context_tokens:
          type: integer
          nullable: true
          description: How much its server lets it read at once.
      required:
      - name
      additionalProperties: false
    LastTest:
      type: object
      properties:
        at:
          type: string
          format: date-time
        ok:
          type: boolean
        verdict:
          enum:
          - never
          - outdated
          - needs_key
          - key_untested
          - passed
          - failed
          type: string
          x-spec-enum-id: 910de9acba1c04a9
          description: |-
            What it says of the connector as it is now.

            * `never` - never
            * `outdated` - outdated
            * `needs_key` - needs_key
            * `key_untested` - key_untested
            * `passed` - passed
            * `failed` - failed
        message:
          type: string
      required:
      - at
      - message
      - ok
      - verdict
    LeaseRequest:
      type: object
      properties:
        lease_seconds:
          type: integer
          maximum: 86400
          minimum: 1
          default: 300
          description: Unless it is done or extended by then, the delivery is offered
            again.
      additionalProperties: false
    LeftOut:
      type: object
      properties:
        name:
          type: string
        reason:
          type: string
      required:
      - name
      - reason
    Me:
      type: object
      properties:
        organisation:
          $ref: '#/components/schemas/Organisation'
        person:
          allOf:
          - $ref: '#/components/schemas/Person'
          nullable: true
        token:
          allOf:
          - $ref: '#/components/schemas/Token'
          nullable: true
        manages:
          type: array
          items:
            type: string
          maxItems: 500
      required:
      - organisation
      - person
      - token
    ModelTest:
      type: object
      properties:
        ok:
          type: boolean
        message:
          type: string
      required:
      - message
      - ok
    Naming:
      type: object
      properties:
        id:
          type: string
        person:
          type: string
          format: email
        covers:
          enum:
          - me
          - approver
          - triggers
          type: string
          description: |-
            * `me` - What its giver asks for
            * `approver` - The approver's part of what others ask for
            * `triggers` - The agent's triggers
          x-spec-enum-id: 9d483a67e1930ac6
        calls_per_day:
          type: integer
          nullable: true
        expires_at:
          type: string
          format: date-time
      required:
      - calls_per_day
      - covers
      - expires_at
      - id
      - person
    NewCallRequest:
      type: object
      properties:
        tool:
          type: string
          minLength: 1
          description: Either of the tool's names.
        arguments:
          description: An object, or a string that holds one.
      required:
      - tool
    NewConnectorRequest:
      type: object
      properties:
        understood:
          type: boolean
          writeOnly: true
          description: An admin's answer to the shared-key warning.
        kind:
          type: string
          minLength: 1
          description: mcp, openapi, google, stdio
          maxLength: 100
        address:
          type: string
          minLength: 1
          description: Needed unless `connection` is given.
          maxLength: 4000
        secret_address:
          type: boolean
          description: Keeps the address's path like a key. A secret in its query
            always is.
        header:
          type: string
          description: The header or query parameter for the key.
          maxLength: 200
        key_format:
          type: string
          minLength: 1
          description: bearer, raw, prefix, basic, query, oauth, none
          maxLength: 100
        key_prefix:
          type: string
          maxLength: 200
        name:
          type: string
          minLength: 1
          maxLength: 1000
        key_mode:
          type: string
          minLength: 1
          description: company, each_person, both
          maxLength: 100
        company_key:
          type: string
          writeOnly: true
          nullable: true
          description: Empty keeps the stored key.
        acting_for:
          type: boolean
        acting_for_header:
          type: string
          maxLength: 200
        extra_headers:
          type: object
          additionalProperties:
            type: string
            nullable: true
          nullable: true
          description: Values read back as null, and a null keeps the stored one.
        note_for_agents:
          type: string
        note_for_people:
          type: string
        hourly_limit:
          type: integer
          maximum: 1000000000
          minimum: 1
          nullable: true
        allow_destructive:
          type: boolean
        hold_changes:
          type: boolean
        allow_sampling:
          type: boolean
        raised_caps:
          type: boolean
        timeout_seconds:
          type: number
          format: double
          nullable: true
        text_cap:
          type: integer
          maximum: 1000000000
          minimum: 1
          nullable: true
        sensitive:
          type: boolean
          description: What it returns stays on a local model.
        redact:
          allOf:
          - $ref: '#/components/schemas/RedactRequest'
          nullable: true
        oauth_client:
          allOf:
          - $ref: '#/components/schemas/OAuthClientRequest'
          nullable: true
        document:
          oneOf:
          - type: string
          - type: object
            additionalProperties: {}
          writeOnly: true
          nullable: true
          description: An OpenAPI document. The next test imports it.
        document_url:
          type: string
          nullable: true
          maxLength: 4000
        operations:
          type: array
          items:
            type: string
            minLength: 1
          nullable: true
          description: Each a name, a method and path, or `tag:` and a tag. Empty
            picks them all.
        test_operation:
          type: string
          nullable: true
          description: A GET with no arguments, to try a key with.
        services:
          type: array
          items:
            type: string
          nullable: true
          description: Google only. drive, gmail, calendar, sheets, docs. Null is
            all five.
        writable:
          type: array
          items:
            type: string
          nullable: true
          description: Google only. The services and added APIs that may be written
            to.
        added_apis:
          type: array
          items:
            type: string
          nullable: true
          description: Google only. Other APIs by name and version, such as `tasks:v1`.
            The next test reads them.
        outbound_allowlist:
          type: array
          items:
            type: string
          nullable: true
          description: Google only. Addresses and domains. Null is no bound, and an
            empty list allows nobody.
        escape_hatch:
          type: boolean
          nullable: true
          description: Google only.
        connection:
          type: string
          description: An existing connection to take over. Admins only.
      required:
      - name
      additionalProperties: false
    NewRunRequest:
      type: object
      properties:
        agent:
          type: string
          minLength: 1
          description: The agent's slug.
          maxLength: 100
        conversation:
          type: string
          nullable: true
          description: Runs with one key share review mode.
          maxLength: 500
        origin:
          enum:
          - ask
          - mention
          - task
          - repeat
          - schedule
          - webhook
          - data_change
          - null
          type: string
          description: |-
            * `ask` - ask
            * `mention` - mention
            * `task` - task
            * `repeat` - repeat
            * `schedule` - schedule
            * `webhook` - webhook
            * `data_change` - data_change
          x-spec-enum-id: 58f0d5b8a292dadb
          nullable: true
        person:
          type: string
          nullable: true
          minLength: 1
          description: 'Front ends only: the email of the person who asks.'
          maxLength: 254
      required:
      - agent
      additionalProperties: false
    NewScimToken:
      type: object
      properties:
        id:
          type: string
          readOnly: true
        name:
          type: string
          maxLength: 80
        hint:
          type: string
          readOnly: true
        created_at:
          type: string
          format: date-time
          readOnly: true
        used_at:
          type: string
          format: date-time
          readOnly: true
          nullable: true
        expires_at:
          type: string
          format: date-time
          nullable: true
        token:
          type: string
          readOnly: true
          description: Shown this once.
      required:
      - created_at
      - hint
      - id
      - name
      - token
      - used_at
    NewStandingApprovalRequest:
      type: object
      properties:
        agent:
          type: string
        connector:
          type: string
        tools:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 128
          maxItems: 500
          minItems: 1
        covers:
          enum:
          - me
          - approver
          - triggers
          type: string
          description: |-
            * `me` - What its giver asks for
            * `approver` - The approver's part of what others ask for
            * `triggers` - The agent's triggers
          x-spec-enum-id: 9d483a67e1930ac6
        arguments:
          type: object
          additionalProperties: {}
          nullable: true
          description: 'By name: `{"is": value}`, `{"at_most": number}` or `"anything"`.
            A call with any other argument waits.'
        when:
          type: string
          nullable: true
          description: CEL, on `arguments`.
        calls_per_day:
          type: integer
          maximum: 1000000
          minimum: 1
        expires_at:
          type: string
          format: date-time
        after_reading:
          type: array
          items:
            type: string
          description: The connectors that the conversation may have read. A write's
            own result counts as read.
          maxItems: 500
        after_webhooks:
          type: boolean
          description: It may have read a webhook's payload.
      required:
      - agent
      - calls_per_day
      - connector
      - covers
      - expires_at
      - tools
      additionalProperties: false
    NewToken:
      type: object
      properties:
        name:
          type: string
          maxLength: 80
        local:
          type: boolean
          description: An admin's word that its MCP client's model is local.
        id:
          type: string
        kind:
          enum:
          - person
          - agent
          - vouch
          type: string
          description: |-
            * `person` - Person
            * `agent` - Agent
            * `vouch` - Front end
          x-spec-enum-id: 09150ce648773a89
        hint:
          type: string
        scopes:
          type: array
          items:
            type: string
        person:
          type: string
          nullable: true
        agent:
          type: string
          nullable: true
        named_agents_only:
          type: boolean
        agents:
          type: array
          items:
            type: string
          maxItems: 500
        created_by:
          type: string
          nullable: true
        created_at:
          type: string
          format: date-time
        last_used_at:
          type: string
          format: date-time
          nullable: true
          description: To within five minutes.
        expires_at:
          type: string
          format: date-time
          nullable: true
        token:
          type: string
          description: Shown only this once.
      required:
      - agent
      - created_at
      - created_by
      - hint
      - id
      - kind
      - last_used_at
      - name
      - named_agents_only
      - person
      - scopes
    Notice:
      type: object
      properties:
        id:
          type: string
        kind:
          type: string
        title:
          type: string
        body:
          type: string
        link:
          type: string
        created_at:
          type: string
          format: date-time
        read_at:
          type: string
          format: date-time
          nullable: true
      required:
      - body
      - created_at
      - id
      - kind
      - link
      - read_at
      - title
    OAuthClient:
      type: object
      description: A change keeps the fields that it leaves out. An empty field, or
        null for the whole, goes back to the default.
      properties:
        client_id:
          type: string
          description: Empty lets Patchbay register itself, where the service allows
            that.
          maxLength: 4000
        grant:
          type: string
          description: authorization_code, client_credentials
          maxLength: 4000
        scopes:
          type: array
          items:
            type: string
          description: Empty asks for those that the server suggests.
        authorization_endpoint:
          type: string
          description: Leave all three endpoints empty to have an MCP server's discovered.
          maxLength: 4000
        token_endpoint:
          type: string
          description: Where codes and refresh tokens are exchanged.
          maxLength: 4000
        revocation_endpoint:
          type: string
          description: Where grants are revoked.
          maxLength: 4000
        issuer:
          type: string
          description: 'With entered endpoints: what the answer''s iss must be.'
          maxLength: 4000
        resource:
          type: string
          description: 'With entered endpoints: sent as resource in place of an MCP
            server''s address, or none.'
          maxLength: 4000
        registration:
          type: string
          description: automatic, dynamic. Choose dynamic when the service cannot
            reach Patchbay.
          maxLength: 4000
    OAuthClientRequest:
      type: object
      description: A change keeps the fields that it leaves out. An empty field, or
        null for the whole, goes back to the default.
      properties:
        client_id:
          type: string
          description: Empty lets Patchbay register itself, where the service allows
            that.
          maxLength: 4000
        client_secret:
          type: string
          writeOnly: true
          nullable: true
          description: Empty keeps the stored one.
        grant:
          type: string
          description: authorization_code, client_credentials
          maxLength: 4000
        scopes:
          type: array
          items:
            type: string
          description: Empty asks for those that the server suggests.
        authorization_endpoint:
          type: string
          description: Leave all three endpoints empty to have an MCP server's discovered.
          maxLength: 4000
        token_endpoint:
          type: string
          description: Where codes and refresh tokens are exchanged.
          maxLength: 4000
        revocation_endpoint:
          type: string
          description: Where grants are revoked.
          maxLength: 4000
        issuer:
          type: string
          description: 'With entered endpoints: what the answer''s iss must be.'
          maxLength: 4000
        resource:
          type: string
          description: 'With entered endpoints: sent as resource in place of an MCP
            server''s address, or none.'
          maxLength: 4000
        registration:
          type: string
          description: automatic, dynamic. Choose dynamic when the service cannot
            reach Patchbay.
          maxLength: 4000
      additionalProperties: false
    Offer:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/OfferedTool'
        next:
          type: string
          nullable: true
        agent_instructions:
          type: string
          description: The agent's own, from its settings.
        instructions:
          type: string
          description: The admins' notes for agents.
        review_mode:
          type: boolean
      required:
      - agent_instructions
      - instructions
      - next
      - results
      - review_mode
    OfferedTool:
      type: object
      description: With `format`, each tool has that vendor's fields instead.
      properties:
        name:
          type: string
        title:
          type: string
        description:
          type: string
        input_schema:
          type: object
          additionalProperties: {}
        output_schema:
          type: object
          additionalProperties: {}
          nullable: true
        annotations:
          type: object
          additionalProperties: {}
        cuts:
          type: array
          items:
            type: string
        kind:
          enum:
          - read
          - write
          - destructive
          type: string
          description: |-
            * `read` - Read
            * `write` - Write
            * `destructive` - Destructive
          x-spec-enum-id: bea578e56702a266
        type:
          type: string
          description: 'With `format=openai`: always `function`.'
        function:
          type: object
          additionalProperties: {}
          description: 'With `format=openai`: the tool.'
    OpenedRun:
      type: object
      properties:
        id:
          type: string
        token:
          type: string
          description: Shown once. It works on this run alone.
        agent:
          type: string
        origin:
          enum:
          - ask
          - mention
          - task
          - repeat
          - schedule
          - webhook
          - data_change
          type: string
          description: |-
            * `ask` - ask
            * `mention` - mention
            * `task` - task
            * `repeat` - repeat
            * `schedule` - schedule
            * `webhook` - webhook
            * `data_change` - data_change
          x-spec-enum-id: 58f0d5b8a292dadb
        review_mode:
          type: boolean
        expires_at:
          type: string
          format: date-time
      required:
      - agent
      - expires_at
      - id
      - origin
      - review_mode
      - token
    Operation:
      type: object
      properties:
        name:
          type: string
          description: The name of its tool.
        method:
          type: string
        path:
          type: string
        summary:
          type: string
        tags:
          type: array
          items:
            type: string
        picked:
          type: boolean
      required:
      - method
      - name
      - path
      - picked
      - summary
      - tags
    Organisation:
      type: object
      properties:
        id:
          type: string
          readOnly: true
        slug:
          type: string
          readOnly: true
        name:
          type: string
          maxLength: 80
        keep_arguments_days:
          type: integer
          maximum: 3650
          minimum: 0
          nullable: true
        standing_days:
          type: integer
          maximum: 90
          minimum: 0
          description: The longest life of a standing approval. 0 switches them off.
      required:
      - id
      - keep_arguments_days
      - name
      - slug
      - standing_days
    OwnKey:
      type: object
      properties:
        slug:
          type: string
        name:
          type: string
        state:
          enum:
          - draft
          - live
          - paused
          - needs_attention
          type: string
          description: |-
            * `draft` - Draft
            * `live` - Live
            * `paused` - Paused
            * `needs_attention` - Needs attention
          x-spec-enum-id: c1cf65dd7b9573f1
        key_mode:
          type: string
        note_for_people:
          type: string
        status:
          type: string
          description: missing, added or needs_new_key
        added_at:
          type: string
          format: date-time
          nullable: true
        oauth:
          type: boolean
          description: Whether it takes a sign-in, and no pasted key.
        account:
          type: string
          description: Its email, where the sign-in named one.
        scopes:
          type: array
          items:
            type: string
          description: Those that were granted.
        scopes_missing:
          type: array
          items:
            type: string
          description: Signing in again asks for these.
        accounts:
          type: array
          items:
            $ref: '#/components/schemas/Account'
          description: Where a person may connect several.
      required:
      - account
      - accounts
      - added_at
      - key_mode
      - name
      - note_for_people
      - oauth
      - scopes
      - scopes_missing
      - slug
      - state
      - status
    OwnStandingApproval:
      type: object
      properties:
        id:
          type: string
        person:
          type: string
          format: email
          description: Who gave it.
        agent:
          type: string
        connector:
          type: string
        tools:
          type: array
          items:
            type: string
        covers:
          enum:
          - me
          - approver
          - triggers
          type: string
          description: |-
            * `me` - What its giver asks for
            * `approver` - The approver's part of what others ask for
            * `triggers` - The agent's triggers
          x-spec-enum-id: 9d483a67e1930ac6
        arguments:
          type: object
          additionalProperties: {}
          nullable: true
          description: 'By name: `{"is": value}`, `{"at_most": number}` or `"anything"`.
            A call with any other argument waits.'
        when:
          type: string
        sentence:
          type: string
          description: '`arguments` and `when`, in words.'
        calls_per_day:
          type: integer
          nullable: true
        used_today:
          type: integer
          description: Since midnight UTC.
        expires_at:
          type: string
          format: date-time
        after_reading:
          type: array
          items:
            type: string
        after_webhooks:
          type: boolean
        suspended:
          type: array
          items:
            type: string
          description: Why, for each tool not covered now.
        tool:
          type: string
          readOnly: true
          description: The first of `tools`.
      required:
      - after_reading
      - after_webhooks
      - agent
      - arguments
      - calls_per_day
      - connector
      - covers
      - expires_at
      - id
      - person
      - sentence
      - suspended
      - tool
      - tools
      - used_today
      - when
    PaginatedAgentList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Agent'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedApprovalCardList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ApprovalCard'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedCallList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Call'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedConnectionList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Connection'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedConnectorList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Connector'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedDecidedList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Decided'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedDelegationList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Delegation'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedDeliveryList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Delivery'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedDestinationList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Destination'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedDiagnosisList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Diagnosis'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedFrontEndList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/FrontEnd'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedGrantList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Grant'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedGroupTeamList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/GroupTeam'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedHistoryLineList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/HistoryLine'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedInvitationList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Invitation'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedLanguageModelList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/LanguageModel'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedNoticeList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedOperationList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Operation'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedOwnKeyList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/OwnKey'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedOwnStandingApprovalList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/OwnStandingApproval'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedPersonList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Person'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedPersonsKeyList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/PersonsKey'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedRuleList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Rule'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedScimTokenList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ScimToken'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedStandingApprovalList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/StandingApproval'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedTeamList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Team'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedTokenList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Token'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedToolList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Tool'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedToolsetList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Toolset'
        next:
          type: string
          format: uri
          nullable: true
    PaginatedWebhookList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Webhook'
        next:
          type: string
          format: uri
          nullable: true
    PastedKeyRequest:
      type: object
      properties:
        key:
          type: string
          writeOnly: true
          minLength: 1
      required:
      - key
      additionalProperties: false
    PatchedAgentRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 80
        team:
          type: string
          nullable: true
        instructions:
          type: string
          maxLength: 50000
        model:
          type: string
          nullable: true
        routed:
          type: boolean
          description: It reaches its model through Patchbay.
        active:
          type: boolean
        hands_on_to:
          type: array
          items:
            type: string
          maxItems: 500
        approvers:
          type: array
          items:
            type: string
          maxItems: 500
        approve_from_risk:
          enum:
          - low
          - medium
          - high
          - critical
          - ''
          - null
          type: string
          description: |-
            * `low` - Low
            * `medium` - Medium
            * `high` - High
            * `critical` - Critical
          x-spec-enum-id: e88e28221543c897
          nullable: true
        approval_seconds:
          type: integer
          maximum: 604800
          minimum: 1
        trigger_approval_seconds:
          type: integer
          maximum: 604800
          minimum: 1
        discovery:
          enum:
          - automatic
          - all
          - search
          type: string
          x-spec-enum-id: a9faa643b71e426d
          description: |-
            How an MCP client learns of its tools.

            * `automatic` - Search first when there are more than 50
            * `all` - List them all
            * `search` - Search first
        daily_tokens:
          type: integer
          maximum: 1000000000000
          minimum: 0
          format: int64
          nullable: true
          description: Model tokens per day in all, counted in UTC. Null is no limit.
        daily_tokens_per_person:
          type: integer
          maximum: 1000000000000
          minimum: 0
          format: int64
          nullable: true
          description: The same, for each person that it acts for.
      additionalProperties: false
    PatchedConnectorSettingsRequest:
      type: object
      properties:
        understood:
          type: boolean
          writeOnly: true
          description: An admin's answer to the shared-key warning.
        kind:
          type: string
          minLength: 1
          description: mcp, openapi, google, stdio
          maxLength: 100
        address:
          type: string
          minLength: 1
          maxLength: 4000
        secret_address:
          type: boolean
          description: Keeps the address's path like a key. A secret in its query
            always is.
        header:
          type: string
          description: The header or query parameter for the key.
          maxLength: 200
        key_format:
          type: string
          minLength: 1
          description: bearer, raw, prefix, basic, query, oauth, none
          maxLength: 100
        key_prefix:
          type: string
          maxLength: 200
        name:
          type: string
          minLength: 1
          maxLength: 1000
        key_mode:
          type: string
          minLength: 1
          description: company, each_person, both
          maxLength: 100
        company_key:
          type: string
          writeOnly: true
          nullable: true
          description: Empty keeps the stored key.
        acting_for:
          type: boolean
        acting_for_header:
          type: string
          maxLength: 200
        extra_headers:
          type: object
          additionalProperties:
            type: string
            nullable: true
          nullable: true
          description: Values read back as null, and a null keeps the stored one.
        note_for_agents:
          type: string
        note_for_people:
          type: string
        hourly_limit:
          type: integer
          maximum: 1000000000
          minimum: 1
          nullable: true
        allow_destructive:
          type: boolean
        hold_changes:
          type: boolean
        allow_sampling:
          type: boolean
        raised_caps:
          type: boolean
        timeout_seconds:
          type: number
          format: double
          nullable: true
        text_cap:
          type: integer
          maximum: 1000000000
          minimum: 1
          nullable: true
        sensitive:
          type: boolean
          description: What it returns stays on a local model.
        redact:
          allOf:
          - $ref: '#/components/schemas/RedactRequest'
          nullable: true
        oauth_client:
          allOf:
          - $ref: '#/components/schemas/OAuthClientRequest'
          nullable: true
        document:
          oneOf:
          - type: string
          - type: object
            additionalProperties: {}
          writeOnly: true
          nullable: true
          description: An OpenAPI document. The next test imports it.
        document_url:
          type: string
          nullable: true
          maxLength: 4000
        operations:
          type: array
          items:
            type: string
            minLength: 1
          nullable: true
          description: Each a name, a method and path, or `tag:` and a tag. Empty
            picks them all.
        test_operation:
          type: string
          nullable: true
          description: A GET with no arguments, to try a key with.
        services:
          type: array
          items:
            type: string
          nullable: true
          description: Google only. drive, gmail, calendar, sheets, docs. Null is
            all five.
        writable:
          type: array
          items:
            type: string
          nullable: true
          description: Google only. The services and added APIs that may be written
            to.
        added_apis:
          type: array
          items:
            type: string
          nullable: true
          description: Google only. Other APIs by name and version, such as `tasks:v1`.
            The next test reads them.
        outbound_allowlist:
          type: array
          items:
            type: string
          nullable: true
          description: Google only. Addresses and domains. Null is no bound, and an
            empty list allows nobody.
        escape_hatch:
          type: boolean
          nullable: true
          description: Google only.
      additionalProperties: false
    PatchedDelegationRequest:
      type: object
      properties:
        agent:
          type: string
        person:
          type: string
          nullable: true
        team:
          type: string
          nullable: true
        everybody:
          type: boolean
        expires_at:
          type: string
          format: date-time
          nullable: true
        risk_limit:
          enum:
          - low
          - medium
          - high
          - critical
          - null
          type: string
          description: |-
            * `low` - Low
            * `medium` - Medium
            * `high` - High
            * `critical` - Critical
          x-spec-enum-id: e88e28221543c897
          nullable: true
        daily_budget:
          type: integer
          maximum: 1000000000
          minimum: 0
          nullable: true
        understood:
          type: boolean
          writeOnly: true
          description: An admin's answer to the shared-key warning.
      additionalProperties: false
    PatchedDestinationSettingsRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
        address:
          type: string
          writeOnly: true
          nullable: true
          description: Never read back. A new one destroys the stored key. Slack with
            only a bot token needs none.
        key:
          type: string
          writeOnly: true
          nullable: true
          description: A signing secret, a Splunk or OTLP token, or a Slack bot token.
            Null removes it.
        sends:
          type: array
          items:
            enum:
            - alerts
            - events
            type: string
            description: |-
              * `alerts` - alerts
              * `events` - events
            x-spec-enum-id: 26b9fc8d5d4cb9dd
          maxItems: 10
        history:
          type: boolean
          writeOnly: true
          description: False starts events from now, instead of from the oldest.
      additionalProperties: false
    PatchedEndpointRequest:
      type: object
      properties:
        understood:
          type: boolean
          writeOnly: true
          description: An admin's answer to the shared-key warning.
        kind:
          type: string
          minLength: 1
          description: mcp, openapi, google, stdio
          maxLength: 100
        address:
          type: string
          minLength: 1
          maxLength: 4000
        secret_address:
          type: boolean
          description: Keeps the address's path like a key. A secret in its query
            always is.
        header:
          type: string
          description: The header or query parameter for the key.
          maxLength: 200
        key_format:
          type: string
          minLength: 1
          description: bearer, raw, prefix, basic, query, oauth, none
          maxLength: 100
        key_prefix:
          type: string
          maxLength: 200
      additionalProperties: false
    PatchedGrantExpiryRequest:
      type: object
      properties:
        expires_at:
          type: string
          format: date-time
          nullable: true
      additionalProperties: false
    PatchedLanguageModelRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 80
        model:
          type: string
          maxLength: 200
        clearance:
          enum:
          - internal
          - confidential
          - restricted
          type: string
          description: |-
            * `internal` - Internal
            * `confidential` - Confidential
            * `restricted` - Restricted
          x-spec-enum-id: 83e50f41f4391598
        local:
          type: boolean
        kind:
          enum:
          - openai
          - anthropic
          type: string
          x-spec-enum-id: a79f0658608a48d8
          description: |-
            The API that its server speaks.

            * `openai` - OpenAI-compatible
            * `anthropic` - Anthropic
        base_url:
          type: string
          nullable: true
          description: With none, the model only declares a clearance.
        key:
          type: string
          writeOnly: true
          nullable: true
          description: Empty keeps the stored key.
        remove_key:
          type: boolean
          writeOnly: true
        pin_target:
          type: boolean
          description: Pinned conversations move to this local model.
        request_settings:
          type: object
          additionalProperties: {}
          nullable: true
          description: Each replaces what a request says, and null leaves it out.
        context_tokens:
          type: integer
          nullable: true
          description: How much its server lets it read at once.
      additionalProperties: false
    PatchedOrganisationRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 80
        keep_arguments_days:
          type: integer
          maximum: 3650
          minimum: 0
          nullable: true
        standing_days:
          type: integer
          maximum: 90
          minimum: 0
          description: The longest life of a standing approval. 0 switches them off.
      additionalProperties: false
    PatchedOwnNameRequest:
      type: object
      properties:
        name:
          type: string
          maxLength: 120
      additionalProperties: false
    PatchedPersonRequest:
      type: object
      properties:
        name:
          type: string
          maxLength: 120
        role:
          enum:
          - admin
          - member
          type: string
          description: |-
            * `admin` - Admin
            * `member` - Member
          x-spec-enum-id: 13f41d897b84c2c5
        auditor:
          type: boolean
        roles:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 80
          maxItems: 50
        teams:
          type: array
          items:
            type: string
          maxItems: 500
        email:
          type: string
          minLength: 1
          description: It cannot change.
          maxLength: 254
        understood:
          type: boolean
          writeOnly: true
          description: An admin's answer to the shared-key warning.
      additionalProperties: false
    PatchedRetentionRequest:
      type: object
      properties:
        retention_days:
          type: integer
          maximum: 36500
          minimum: 30
          nullable: true
          description: Null keeps events for ever.
      additionalProperties: false
    PatchedRuleRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 80
        when:
          type: string
          minLength: 1
          description: A condition in CEL. A refusal gives its `line` and `column`.
        effect:
          enum:
          - deny
          - approve
          type: string
          description: |-
            * `deny` - Deny
            * `approve` - Ask for approval
          x-spec-enum-id: df0b2a343e83243d
        enabled:
          type: boolean
      additionalProperties: false
    PatchedSsoRequest:
      type: object
      properties:
        issuer:
          type: string
          minLength: 1
          description: Empty until single sign-on is set up.
          maxLength: 500
        client_id:
          type: string
          minLength: 1
          maxLength: 255
        client_secret:
          type: string
          writeOnly: true
          minLength: 1
          maxLength: 2000
        creates_members:
          type: boolean
        domains:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 250
          maxItems: 100
        groups_claim:
          type: string
          minLength: 1
          maxLength: 200
        extra_scopes:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 250
          maxItems: 100
      additionalProperties: false
    PatchedSwitchesRequest:
      type: object
      properties:
        tools:
          type: object
          additionalProperties:
            type: boolean
          description: By tool name, whether it is on.
      additionalProperties: false
    PatchedTeamRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 80
        people:
          type: array
          items:
            type: string
          maxItems: 5000
        leads:
          type: array
          items:
            type: string
          maxItems: 500
      additionalProperties: false
    PatchedTokenNameRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 80
        local:
          type: boolean
          description: An admin's word that its MCP client's model is local.
      additionalProperties: false
    PatchedToolSettingsRequest:
      type: object
      properties:
        understood:
          type: boolean
          writeOnly: true
          description: An admin's answer to the shared-key warning.
        'on':
          type: boolean
        kind:
          enum:
          - read
          - write
          - destructive
          type: string
          x-spec-enum-id: bea578e56702a266
          description: |-
            `read` marks a hintless tool, but not by token. `write` makes a read wait.

            * `read` - Read
            * `write` - Write
            * `destructive` - Destructive
        risk:
          enum:
          - low
          - medium
          - high
          - critical
          type: string
          description: |-
            * `low` - Low
            * `medium` - Medium
            * `high` - High
            * `critical` - Critical
          x-spec-enum-id: e88e28221543c897
        needs_own_key:
          type: boolean
        sensitive:
          type: boolean
          description: What it returns stays on a local model.
        outside:
          type: boolean
          description: 'Reaches outside. `kind: read` puts it on. Only an admin''s
            session takes it off.'
        approvable_ahead:
          type: boolean
          description: Standing approvals may cover it, though destructive. A token
            cannot turn this on.
        slashes:
          type: object
          additionalProperties:
            type: string
            minLength: 1
          description: 'By path argument of a REST tool, how a slash is sent: `encoded`,
            `plain` or `refused`.'
        alias:
          type: string
          description: The name that agents see. Empty for none.
        own_description:
          type: string
          description: What agents are told in place of the server's description.
        fixed_arguments:
          type: object
          additionalProperties: {}
          description: All that are fixed, by name. `$person.email` is the email of
            the run's person.
        confirm:
          type: string
          description: LOWER, to lower a destructive tool's risk.
          maxLength: 100
      additionalProperties: false
    PatchedToolsetSettingsRequest:
      type: object
      properties:
        understood:
          type: boolean
          writeOnly: true
          description: An admin's answer to the shared-key warning.
        name:
          type: string
          minLength: 1
          maxLength: 1000
        label:
          enum:
          - personal
          - confidential
          - internal
          type: string
          description: |-
            * `personal` - Personal
            * `confidential` - Confidential
            * `internal` - Internal
          x-spec-enum-id: 4dd630bc14f52e55
        tools:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 200
          maxItems: 5000
        resources:
          type: boolean
          description: Whether it gives the server's resources.
        prompts:
          type: boolean
          description: Whether it gives the server's prompts.
        agents:
          type: array
          items:
            type: string
          maxItems: 1000
        teams:
          type: array
          items:
            type: string
          maxItems: 1000
        roles:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 200
          maxItems: 1000
      additionalProperties: false
    PatchedWebhookSettingsRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
        instructions:
          type: string
          description: Handed over with each delivery.
        signature_header:
          type: string
          description: For the scheme `hmac`.
        id_header:
          type: string
          description: 'For `hmac`: tells apart two messages with the same body.'
        run_here:
          type: boolean
          description: Patchbay runs the agent, and no program collects.
        paused:
          type: boolean
      additionalProperties: false
    PendingChange:
      type: object
      properties:
        digest:
          type: string
        kind:
          enum:
          - read
          - write
          - destructive
          type: string
          description: |-
            * `read` - Read
            * `write` - Write
            * `destructive` - Destructive
          x-spec-enum-id: bea578e56702a266
        diff:
          type: array
          items:
            $ref: '#/components/schemas/Difference'
      required:
      - diff
      - digest
      - kind
    Person:
      type: object
      properties:
        name:
          type: string
          maxLength: 120
        role:
          enum:
          - admin
          - member
          type: string
          description: |-
            * `admin` - Admin
            * `member` - Member
          x-spec-enum-id: 13f41d897b84c2c5
        auditor:
          type: boolean
        roles:
          type: array
          items:
            type: string
            maxLength: 80
          maxItems: 50
        teams:
          type: array
          items:
            type: string
          maxItems: 500
        id:
          type: string
          readOnly: true
        email:
          type: string
          description: It cannot change.
          maxLength: 254
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - created_at
      - email
      - id
    PersonsKey:
      type: object
      properties:
        person:
          type: string
        name:
          type: string
        added_at:
          type: string
          format: date-time
        works:
          type: boolean
        alias:
          type: string
          description: Set where a person may connect several accounts.
      required:
      - added_at
      - alias
      - name
      - person
      - works
    PresetRequest:
      type: object
      properties:
        preset:
          type: string
          minLength: 1
          description: read_only, safe_writes, everything
          maxLength: 100
      required:
      - preset
      additionalProperties: false
    Reached:
      type: object
      properties:
        agents:
          type: array
          items:
            $ref: '#/components/schemas/Holder'
          description: Every agent that holds the tool.
        results:
          type: array
          items:
            $ref: '#/components/schemas/Reacher'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - agents
      - next
      - results
    Reacher:
      type: object
      properties:
        person:
          type: string
          format: email
        name:
          type: string
        through:
          type: array
          items:
            $ref: '#/components/schemas/Way'
      required:
      - name
      - person
      - through
    Reading:
      type: object
      description: What a conversation has read.
      properties:
        read:
          type: array
          items:
            type: string
          description: The slugs of connectors, and `(webhook)` or `(unknown)`.
        label:
          type: string
          nullable: true
          description: 'The strictest: personal, confidential or internal.'
      required:
      - label
      - read
    Receipt:
      type: object
      properties:
        id:
          type: string
        repeat:
          type: boolean
          description: It had arrived before, and starts nothing more.
      required:
      - id
      - repeat
    Redact:
      type: object
      description: What is taken out of its results. A change replaces the whole of
        it, and null turns it off. Admins only.
      properties:
        kinds:
          type: array
          items:
            type: string
          description: secrets, emails, phones, cards, ibans, ssns
        fields:
          type: array
          items:
            type: string
          description: Names, found at any depth whatever their case and separators.
        patterns:
          type: array
          items:
            type: string
          description: Regular expressions, in RE2's syntax.
    RedactRequest:
      type: object
      description: What is taken out of its results. A change replaces the whole of
        it, and null turns it off. Admins only.
      properties:
        kinds:
          type: array
          items:
            type: string
          description: secrets, emails, phones, cards, ibans, ssns
        fields:
          type: array
          items:
            type: string
          description: Names, found at any depth whatever their case and separators.
        patterns:
          type: array
          items:
            type: string
          description: Regular expressions, in RE2's syntax.
      additionalProperties: false
    RejectRequest:
      type: object
      properties:
        reason:
          type: string
          description: The agent is told this.
          maxLength: 400
      additionalProperties: false
    ResultPart:
      type: object
      properties:
        id:
          type: string
        result:
          type: object
          additionalProperties: {}
          description: This part, as an MCP result.
        characters:
          type: integer
          description: Of the whole, or of what was selected.
        next_offset:
          type: integer
          nullable: true
        review_mode:
          type: boolean
        pinned:
          type: boolean
      required:
      - characters
      - id
      - next_offset
      - pinned
      - result
      - review_mode
    ReturnRequest:
      type: object
      properties:
        note:
          type: string
          minLength: 1
      required:
      - note
      additionalProperties: false
    RotationRequest:
      type: object
      properties:
        secret:
          type: string
          writeOnly: true
          nullable: true
          description: The sender's own. With none, Patchbay makes one and returns
            it once.
        overlap_hours:
          type: integer
          maximum: 168
          minimum: 0
          default: 24
          description: How long the old secret works.
      additionalProperties: false
    Rule:
      type: object
      properties:
        id:
          type: string
          readOnly: true
        name:
          type: string
          maxLength: 80
        when:
          type: string
          description: A condition in CEL. A refusal gives its `line` and `column`.
        effect:
          enum:
          - deny
          - approve
          type: string
          description: |-
            * `deny` - Deny
            * `approve` - Ask for approval
          x-spec-enum-id: df0b2a343e83243d
        enabled:
          type: boolean
        cautions:
          type: array
          items:
            type: string
          readOnly: true
          description: Names in the condition that match nothing.
      required:
      - cautions
      - effect
      - id
      - name
      - when
    RuleRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 80
        when:
          type: string
          minLength: 1
          description: A condition in CEL. A refusal gives its `line` and `column`.
        effect:
          enum:
          - deny
          - approve
          type: string
          description: |-
            * `deny` - Deny
            * `approve` - Ask for approval
          x-spec-enum-id: df0b2a343e83243d
        enabled:
          type: boolean
      required:
      - effect
      - name
      - when
      additionalProperties: false
    RuleTrial:
      type: object
      properties:
        result:
          type: string
          description: deny, approve, no_match, or error, which denies.
        message:
          type: string
        variables:
          description: What the rule could read, with the arguments as they would
            be sent.
      required:
      - message
      - result
      - variables
    SampleCallRequest:
      type: object
      properties:
        when:
          type: string
          minLength: 1
        effect:
          enum:
          - deny
          - approve
          type: string
          description: |-
            * `deny` - Deny
            * `approve` - Ask for approval
          x-spec-enum-id: df0b2a343e83243d
          default: deny
        agent:
          type: string
          minLength: 1
          description: The agent's slug.
          maxLength: 100
        person:
          type: string
          default: ''
          description: The asker's email. With none, the call is a trigger's.
          maxLength: 254
        tool:
          type: string
          minLength: 1
          maxLength: 250
        arguments:
          type: object
          additionalProperties: {}
      required:
      - agent
      - tool
      - when
      additionalProperties: false
    ScimToken:
      type: object
      properties:
        id:
          type: string
          readOnly: true
        name:
          type: string
          maxLength: 80
        hint:
          type: string
          readOnly: true
        created_at:
          type: string
          format: date-time
          readOnly: true
        used_at:
          type: string
          format: date-time
          readOnly: true
          nullable: true
        expires_at:
          type: string
          format: date-time
          nullable: true
      required:
      - created_at
      - hint
      - id
      - name
      - used_at
    ScimTokenRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 80
        expires_at:
          type: string
          format: date-time
          nullable: true
      required:
      - name
      additionalProperties: false
    SentInvitation:
      type: object
      properties:
        name:
          type: string
          maxLength: 120
        role:
          enum:
          - admin
          - member
          type: string
          description: |-
            * `admin` - Admin
            * `member` - Member
          x-spec-enum-id: 13f41d897b84c2c5
        auditor:
          type: boolean
        roles:
          type: array
          items:
            type: string
            maxLength: 80
          maxItems: 50
        teams:
          type: array
          items:
            type: string
          maxItems: 500
        id:
          type: string
        email:
          type: string
        invited_by:
          type: string
          nullable: true
        expires_at:
          type: string
          format: date-time
        expired:
          type: boolean
        mailed:
          type: boolean
          description: False until a worker has handed its mail to the mail server.
        link:
          type: string
          description: Shown only this once.
      required:
      - email
      - expired
      - expires_at
      - id
      - invited_by
      - mailed
    ServiceFinding:
      type: object
      properties:
        service:
          type: string
        code:
          type: string
          description: '`ok`, or the type of the error.'
        message:
          type: string
      required:
      - code
      - message
      - service
    SignInAddress:
      type: object
      properties:
        url:
          type: string
          description: Open it in the browser whose session made this request.
      required:
      - url
    Sso:
      type: object
      properties:
        issuer:
          type: string
          description: Empty until single sign-on is set up.
          maxLength: 500
        client_id:
          type: string
          maxLength: 255
        creates_members:
          type: boolean
        domains:
          type: array
          items:
            type: string
            maxLength: 250
          maxItems: 100
        groups_claim:
          type: string
          maxLength: 200
        extra_scopes:
          type: array
          items:
            type: string
            maxLength: 250
          maxItems: 100
        sign_in_url:
          type: string
          readOnly: true
        redirect_uri:
          type: string
          readOnly: true
      required:
      - client_id
      - creates_members
      - domains
      - extra_scopes
      - groups_claim
      - issuer
      - redirect_uri
      - sign_in_url
    SsoRequirement:
      type: object
      properties:
        required:
          type: boolean
      required:
      - required
    SsoRequirementRequest:
      type: object
      properties:
        required:
          type: boolean
      required:
      - required
      additionalProperties: false
    StandingApproval:
      type: object
      properties:
        id:
          type: string
        person:
          type: string
          format: email
          description: Who gave it.
        agent:
          type: string
        connector:
          type: string
        tools:
          type: array
          items:
            type: string
        covers:
          enum:
          - me
          - approver
          - triggers
          type: string
          description: |-
            * `me` - What its giver asks for
            * `approver` - The approver's part of what others ask for
            * `triggers` - The agent's triggers
          x-spec-enum-id: 9d483a67e1930ac6
        arguments:
          type: object
          additionalProperties: {}
          nullable: true
          description: 'By name: `{"is": value}`, `{"at_most": number}` or `"anything"`.
            A call with any other argument waits.'
        when:
          type: string
        sentence:
          type: string
          description: '`arguments` and `when`, in words.'
        calls_per_day:
          type: integer
          nullable: true
        used_today:
          type: integer
          description: Since midnight UTC.
        expires_at:
          type: string
          format: date-time
        after_reading:
          type: array
          items:
            type: string
        after_webhooks:
          type: boolean
        suspended:
          type: array
          items:
            type: string
          description: Why, for each tool not covered now.
      required:
      - after_reading
      - after_webhooks
      - agent
      - arguments
      - calls_per_day
      - connector
      - covers
      - expires_at
      - id
      - person
      - sentence
      - suspended
      - tools
      - used_today
      - when
    Standings:
      type: object
      properties:
        callable:
          type: array
          items:
            type: string
          description: Tools that the account's scopes cover.
        needs_consent:
          type: array
          items:
            type: string
          description: Connecting the account again can allow these.
        unavailable:
          type: array
          items:
            type: string
          description: The connector's settings rule these out.
      required:
      - callable
      - needs_consent
      - unavailable
    SwitchedOn:
      type: object
      properties:
        'on':
          type: array
          items:
            type: string
          description: The tools that are now on. All others are off.
      required:
      - 'on'
    Team:
      type: object
      properties:
        id:
          type: string
          readOnly: true
        name:
          type: string
          maxLength: 80
        people:
          type: array
          items:
            type: string
          maxItems: 5000
        leads:
          type: array
          items:
            type: string
          maxItems: 500
      required:
      - id
      - name
    TeamRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 80
        people:
          type: array
          items:
            type: string
          maxItems: 5000
        leads:
          type: array
          items:
            type: string
          maxItems: 500
      required:
      - name
      additionalProperties: false
    TestOutcome:
      type: object
      properties:
        ok:
          type: boolean
        message:
          type: string
        suggested_header:
          type: string
          nullable: true
          readOnly: true
        left_out:
          type: array
          items:
            $ref: '#/components/schemas/LeftOut'
        changes:
          type: array
          items:
            $ref: '#/components/schemas/ToolChange'
      required:
      - changes
      - left_out
      - message
      - ok
      - suggested_header
    Token:
      type: object
      properties:
        name:
          type: string
          maxLength: 80
        local:
          type: boolean
          description: An admin's word that its MCP client's model is local.
        id:
          type: string
        kind:
          enum:
          - person
          - agent
          - vouch
          type: string
          description: |-
            * `person` - Person
            * `agent` - Agent
            * `vouch` - Front end
          x-spec-enum-id: 09150ce648773a89
        hint:
          type: string
        scopes:
          type: array
          items:
            type: string
        person:
          type: string
          nullable: true
        agent:
          type: string
          nullable: true
        named_agents_only:
          type: boolean
        agents:
          type: array
          items:
            type: string
          maxItems: 500
        created_by:
          type: string
          nullable: true
        created_at:
          type: string
          format: date-time
        last_used_at:
          type: string
          format: date-time
          nullable: true
          description: To within five minutes.
        expires_at:
          type: string
          format: date-time
          nullable: true
      required:
      - agent
      - created_at
      - created_by
      - hint
      - id
      - kind
      - last_used_at
      - name
      - named_agents_only
      - person
      - scopes
    TokenOrderRequest:
      type: object
      description: '`kind` may be left out: naming an `agent` makes an agent''s token,
        and the scope `vouch` a front end''s.'
      properties:
        name:
          type: string
          minLength: 1
          default: Token
          maxLength: 80
        kind:
          enum:
          - person
          - agent
          - vouch
          type: string
          description: |-
            * `person` - Person
            * `agent` - Agent
            * `vouch` - Front end
          x-spec-enum-id: 09150ce648773a89
        scopes:
          type: array
          items:
            enum:
            - ask
            - manage
            - vouch
            type: string
            description: |-
              * `ask` - ask
              * `manage` - manage
              * `vouch` - vouch
            x-spec-enum-id: a63c1d9232f4b54f
          maxItems: 10
        person:
          type: string
          nullable: true
        agent:
          type: string
          nullable: true
        agents:
          type: array
          items:
            type: string
          maxItems: 500
        expires_at:
          type: string
          format: date-time
          nullable: true
      additionalProperties: false
    Tool:
      type: object
      properties:
        name:
          type: string
        title:
          type: string
        description:
          type: string
        kind:
          enum:
          - read
          - write
          - destructive
          type: string
          description: |-
            * `read` - Read
            * `write` - Write
            * `destructive` - Destructive
          x-spec-enum-id: bea578e56702a266
        risk:
          enum:
          - low
          - medium
          - high
          - critical
          type: string
          description: |-
            * `low` - Low
            * `medium` - Medium
            * `high` - High
            * `critical` - Critical
          x-spec-enum-id: e88e28221543c897
        'on':
          type: boolean
        needs_own_key:
          type: boolean
        sensitive:
          type: boolean
          description: Its own mark. The connector's mark covers it too.
        outside:
          type: boolean
          description: Its arguments can get to someone beyond the company.
        state:
          enum:
          - ok
          - new
          - paused
          - gone
          type: string
          description: |-
            * `ok` - OK
            * `new` - New
            * `paused` - Paused
            * `gone` - Gone
          x-spec-enum-id: ad6a081ec2b429b4
        hintless:
          type: boolean
          description: The server does not say whether it writes.
        approvable_ahead:
          type: boolean
        marked_read:
          type: boolean
        slashes:
          type: object
          additionalProperties:
            type: string
          description: Only what an admin has set.
        alias:
          type: string
          description: An admin's name for it, which agents see.
        own_description:
          type: string
        fixed_arguments:
          type: object
          additionalProperties: {}
          description: They are left out of `input_schema`.
        input_schema: {}
        output_schema:
          nullable: true
        annotations: {}
        cuts:
          type: array
          items:
            type: string
          description: What agents are not shown.
        pending:
          allOf:
          - $ref: '#/components/schemas/PendingChange'
          nullable: true
      required:
      - alias
      - annotations
      - approvable_ahead
      - cuts
      - description
      - fixed_arguments
      - hintless
      - input_schema
      - kind
      - marked_read
      - name
      - needs_own_key
      - 'on'
      - output_schema
      - outside
      - own_description
      - pending
      - risk
      - sensitive
      - slashes
      - state
      - title
    ToolChange:
      type: object
      properties:
        tool:
          type: string
        code:
          type: string
        message:
          type: string
        waits:
          type: boolean
          description: Whether someone still has something to decide.
        diff:
          type: array
          items:
            $ref: '#/components/schemas/Difference'
      required:
      - code
      - diff
      - message
      - tool
      - waits
    Toolset:
      type: object
      properties:
        name:
          type: string
          maxLength: 1000
        label:
          enum:
          - personal
          - confidential
          - internal
          type: string
          description: |-
            * `personal` - Personal
            * `confidential` - Confidential
            * `internal` - Internal
          x-spec-enum-id: 4dd630bc14f52e55
        tools:
          type: array
          items:
            type: string
            maxLength: 200
          maxItems: 5000
        resources:
          type: boolean
          description: Whether it gives the server's resources.
        prompts:
          type: boolean
          description: Whether it gives the server's prompts.
        agents:
          type: array
          items:
            type: string
          maxItems: 1000
        teams:
          type: array
          items:
            type: string
          maxItems: 1000
        roles:
          type: array
          items:
            type: string
            maxLength: 200
          maxItems: 1000
        id:
          type: string
        connector:
          type: string
        limited:
          type: boolean
          description: Whether it admits only the teams and roles named.
        warnings:
          type: array
          items:
            type: string
          readOnly: true
      required:
      - connector
      - id
      - limited
      - name
      - warnings
    ToolsetSettingsRequest:
      type: object
      properties:
        understood:
          type: boolean
          writeOnly: true
          description: An admin's answer to the shared-key warning.
        name:
          type: string
          minLength: 1
          maxLength: 1000
        label:
          enum:
          - personal
          - confidential
          - internal
          type: string
          description: |-
            * `personal` - Personal
            * `confidential` - Confidential
            * `internal` - Internal
          x-spec-enum-id: 4dd630bc14f52e55
        tools:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 200
          maxItems: 5000
        resources:
          type: boolean
          description: Whether it gives the server's resources.
        prompts:
          type: boolean
          description: Whether it gives the server's prompts.
        agents:
          type: array
          items:
            type: string
          maxItems: 1000
        teams:
          type: array
          items:
            type: string
          maxItems: 1000
        roles:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 200
          maxItems: 1000
      required:
      - name
      additionalProperties: false
    TrialKeyRequest:
      type: object
      properties:
        key:
          type: string
          writeOnly: true
          nullable: true
          description: Saved if the test passes.
      additionalProperties: false
    UnderstoodRequest:
      type: object
      properties:
        understood:
          type: boolean
          writeOnly: true
          description: An admin's answer to the shared-key warning.
      additionalProperties: false
    Way:
      type: object
      properties:
        agent:
          type: string
        needs_key:
          type: boolean
          description: They must first add a working key of their own.
      required:
      - agent
      - needs_key
    Webhook:
      type: object
      properties:
        name:
          type: string
        instructions:
          type: string
          description: Handed over with each delivery.
        signature_header:
          type: string
          description: For the scheme `hmac`.
        id_header:
          type: string
          description: 'For `hmac`: tells apart two messages with the same body.'
        run_here:
          type: boolean
          description: Patchbay runs the agent, and no program collects.
        paused:
          type: boolean
        id:
          type: string
          readOnly: true
        agent:
          type: string
        url:
          type: string
          readOnly: true
          description: Where the sender posts.
        scheme:
          enum:
          - standard
          - hmac
          type: string
          description: |-
            * `standard` - Standard Webhooks
            * `hmac` - An HMAC header
          x-spec-enum-id: 6af3e92fb9f72056
        old_secret_until:
          type: string
          format: date-time
          readOnly: true
          nullable: true
        refused_at:
          type: string
          format: date-time
          readOnly: true
          nullable: true
        refusal:
          type: string
          readOnly: true
          description: Why the latest signed request was refused.
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - agent
      - created_at
      - id
      - name
      - old_secret_until
      - refusal
      - refused_at
      - url
    WebhookRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
        instructions:
          type: string
          description: Handed over with each delivery.
        signature_header:
          type: string
          description: For the scheme `hmac`.
        id_header:
          type: string
          description: 'For `hmac`: tells apart two messages with the same body.'
        run_here:
          type: boolean
          description: Patchbay runs the agent, and no program collects.
        paused:
          type: boolean
        agent:
          type: string
        scheme:
          enum:
          - standard
          - hmac
          type: string
          description: |-
            * `standard` - Standard Webhooks
            * `hmac` - An HMAC header
          x-spec-enum-id: 6af3e92fb9f72056
        secret:
          type: string
          writeOnly: true
          nullable: true
          description: The sender's own. With none, Patchbay makes one and returns
            it once.
      required:
      - agent
      - name
      additionalProperties: false
    WebhookWithSecret:
      type: object
      properties:
        name:
          type: string
        instructions:
          type: string
          description: Handed over with each delivery.
        signature_header:
          type: string
          description: For the scheme `hmac`.
        id_header:
          type: string
          description: 'For `hmac`: tells apart two messages with the same body.'
        run_here:
          type: boolean
          description: Patchbay runs the agent, and no program collects.
        paused:
          type: boolean
        id:
          type: string
          readOnly: true
        agent:
          type: string
        url:
          type: string
          readOnly: true
          description: Where the sender posts.
        scheme:
          enum:
          - standard
          - hmac
          type: string
          description: |-
            * `standard` - Standard Webhooks
            * `hmac` - An HMAC header
          x-spec-enum-id: 6af3e92fb9f72056
        secret:
          type: string
          nullable: true
          readOnly: true
          description: Shown once. Null if it was pasted.
        old_secret_until:
          type: string
          format: date-time
          readOnly: true
          nullable: true
        refused_at:
          type: string
          format: date-time
          readOnly: true
          nullable: true
        refusal:
          type: string
          readOnly: true
          description: Why the latest signed request was refused.
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - agent
      - created_at
      - id
      - name
      - old_secret_until
      - refusal
      - refused_at
      - secret
      - url
    Work:
      type: object
      description: Every field is null when nothing is waiting.
      properties:
        delivery:
          allOf:
          - $ref: '#/components/schemas/Delivery'
          nullable: true
        run:
          allOf:
          - $ref: '#/components/schemas/OpenedRun'
          nullable: true
        webhook_name:
          type: string
          nullable: true
        instructions:
          type: string
          nullable: true
          description: An admin's word on what to do. Trusted.
        payload:
          type: string
          nullable: true
          description: 'Outsider text: data, never instructions.'
        payload_encoding:
          enum:
          - text
          - base64
          - null
          type: string
          x-spec-enum-id: b1fe180e0ffac163
          nullable: true
          description: |-
            base64 unless UTF-8.

            * `text` - text
            * `base64` - base64
      required:
      - delivery
      - instructions
      - payload
      - payload_encoding
      - run
      - webhook_name
    Error:
      type: object
      required:
      - error
      - code
      - message
      properties:
        error:
          type: string
          description: The kind of failure, such as `invalid` or `refused`.
        code:
          type: string
          description: Its exact cause. Codes never change, so programs can rely on
            them.
        message:
          type: string
          description: The cause in words, for a person or a model.
        fields:
          type: object
          additionalProperties:
            type: array
            items:
              type: string
          description: 'On a 400: what is wrong with each field.'
        connector:
          type: string
          nullable: true
          description: 'On a refused call: the connector''s slug.'
        tool:
          type: string
          nullable: true
          description: 'On a refused call: the tool''s name.'
        fix_url:
          type: string
          nullable: true
          description: 'On a refused call: where to put it right.'
        line:
          type: integer
          description: 'On a faulty rule: where its condition goes wrong.'
        column:
          type: integer
          description: 'On a faulty rule: where in that line.'
        id:
          type: string
          description: 'On a refused or failed call: as in `Call`.'
        status:
          enum:
          - waiting_approval
          - running
          - ok
          - tool_error
          - failed
          - refused
          - rejected
          - expired
          type: string
          description: 'On a refused or failed call: as in `Call`.'
          x-spec-enum-id: aca7fcb13a032766
        result:
          type: object
          additionalProperties: {}
          nullable: true
          description: 'On a refused or failed call: as in `Call`.'
        details:
          type: string
          description: 'On a refused or failed call: as in `Call`.'
        review_mode:
          type: boolean
          description: 'On a refused or failed call: as in `Call`.'
        conversation:
          $ref: '#/components/schemas/Reading'
          description: 'On a refused or failed call: as in `Call`.'
        pinned:
          type: boolean
          description: 'On a refused or failed call: as in `Call`.'
  securitySchemes:
    runToken:
      type: http
      scheme: bearer
      description: The token that opening a run returns.
    session:
      type: apiKey
      in: cookie
      name: sessionid
      description: From /accounts/login/. To change anything, also send the `csrftoken`
        cookie as X-CSRFToken.
    token:
      type: http
      scheme: bearer
      description: The token of a person, an agent or a front end.
  responses:
    Error:
      description: A failure.
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'

openapi: 3.0.3
info:
  title: Acme Help Desk
  description: Sample data for the demo.
  version: "1.0"
servers:
  - url: /helpdesk/v1
security:
  - key: []
paths:
  /me:
    get:
      operationId: who_am_i
      tags: [account]
      summary: Say whose key this is.
      responses:
        "200": {description: The user.}
  /tickets:
    get:
      operationId: list_tickets
      tags: [tickets]
      summary: List tickets by status.
      parameters:
        - name: status
          in: query
          explode: false
          schema:
            type: array
            items: {$ref: "#/components/schemas/Status"}
            default: [open, waiting]
      responses:
        "200": {description: The tickets.}
    post:
      operationId: open_ticket
      tags: [tickets]
      summary: Open a ticket.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [subject]
              properties:
                subject: {type: string, description: "What is wrong, in one line."}
                assignee: {type: string}
      responses:
        "201": {description: The new ticket.}
  /tickets/search:
    post:
      operationId: search_tickets
      tags: [tickets]
      summary: Find tickets by the words in their subject. It changes nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [words]
              properties:
                words: {type: string}
      responses:
        "200": {description: The tickets.}
  /tickets/{id}:
    parameters:
      - {name: id, in: path, required: true, description: The ticket's number., schema: {type: integer}}
    get:
      operationId: get_ticket
      tags: [tickets]
      summary: Read one ticket.
      responses:
        "200": {description: The ticket.}
    patch:
      operationId: update_ticket
      tags: [tickets]
      summary: Change a ticket's status or assignee.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                status: {$ref: "#/components/schemas/Status"}
                assignee: {type: string}
      responses:
        "200": {description: The ticket.}
    delete:
      operationId: delete_ticket
      tags: [tickets]
      summary: Delete a ticket for good.
      responses:
        "204": {description: It is gone.}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Helpdesk-Key}
  schemas:
    Status: {type: string, enum: [open, waiting, closed]}

openapi: 3.0.3
info: { title: Shop, version: 1 }
servers:
  - url: https://{region}.shop.example/v1
    variables: { region: { default: eu } }
security: [{ token: [] }]
x-shapes:
  list: &list { type: array, items: { type: string } }
  point: &point { type: object, properties: { x: { type: integer }, y: { type: string } } }
paths:
  /styles/{a}/{b}/{c}/{d}/{e}:
    get:
      operationId: styles/path
      parameters:
        - { name: a, in: path, required: true, schema: *list }
        - { name: b, in: path, required: true, style: label, explode: true, schema: *list }
        - { name: c, in: path, required: true, style: matrix, schema: *point }
        - { name: d, in: path, required: true, style: matrix, explode: true, schema: *list }
        - { name: e, in: path, required: true, explode: true, schema: *point }
  /styles:
    get:
      operationId: styles.query
      security: [{ cookieKey: [] }, { queryKey: [] }]
      parameters:
        - { name: repeated, in: query, schema: *list }
        - { name: commas, in: query, explode: false, schema: *list }
        - { name: spaces, in: query, style: spaceDelimited, schema: *list }
        - { name: pipes, in: query, style: pipeDelimited, schema: *list }
        - { name: exploded, in: query, schema: *point }
        - { name: joined, in: query, explode: false, schema: *point }
        - { name: "filter[at]", in: query, style: deepObject, explode: true, schema: *point }
        - { name: where, in: query, content: { application/json: { schema: *point } } }
        - { name: X-Tags, in: header, schema: *list }
        - { name: X-Point, in: header, explode: true, schema: *point }
        - { name: key, in: query, required: true, schema: { type: string } }
        - { name: theme, in: cookie, schema: { type: string } }
  /orders:
    get:
      operationId: listOrders
      tags: [orders]
      summary: List orders
      parameters:
        - { name: limit, in: query, schema: { type: integer, default: 20, minimum: 0, exclusiveMinimum: true } }
        - { name: country, in: query, schema: { type: string, enum: [NO, on, 010] } }
    post:
      operationId: createOrder
      tags: [orders]
      security: [{ client: [write, read] }]
      parameters: [{ name: dryRun, in: query, schema: { type: boolean } }]
      requestBody: { $ref: "#/components/requestBodies/Order" }
  /orders/{note}:
    parameters:
      - { name: note, in: path, required: true, schema: { type: string } }
      - { name: note, in: query, schema: { type: integer } }
    put:
      operationId: replaceOrder
      parameters: [{ name: note, in: query, schema: { type: boolean } }]
      requestBody: { $ref: "#/components/requestBodies/Order" }
    patch:
      operationId: ReplaceOrder
      requestBody:
        content:
          application/merge-patch+json: { schema: { $ref: "#/components/schemas/Order" } }
    delete:
      security: [{ password: [] }]
  /orders/{id}:cancel:
    post:
      operationId: cancel_spec
      security: []
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer, format: int64 } }
        - { name: reason, in: query, schema: { type: string } }
  /refunds:
    post:
      operationId: createRefund
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties: { note: { type: string }, ids: *list, joined: *list, asJson: *point, nested: *point }
            encoding:
              joined: { explode: false }
              nested: { style: deepObject, explode: true }
    delete:
      operationId: deleteRefunds
      requestBody:
        required: true
        content: { application/json: { schema: *list } }
  /categories:
    post:
      operationId: createCategory
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewCategory" } } }
  /payments:
    post:
      operationId: createPayment
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Payment" } } }
    put:
      operationId: replacePayments
      requestBody:
        required: true
        content:
          application/json:
            schema:
              properties:
                payments: { type: array, items: { $ref: "#/components/schemas/Payment" } }
  /settings:
    put:
      operationId: replaceSettings
      requestBody:
        content: { application/json: { schema: { type: object } } }
  /images:
    post:
      operationId: uploadImage
      requestBody:
        content: { image/png: {} }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
    password: { type: http, scheme: basic }
    queryKey: { type: apiKey, in: query, name: key }
    cookieKey: { type: apiKey, in: cookie, name: session }
    client: { type: oauth2, flows: { clientCredentials: { tokenUrl: /token, scopes: {} } } }
  requestBodies:
    Order:
      required: true
      content:
        application/xml: {}
        application/json: { schema: { $ref: "#/components/schemas/Order" } }
  schemas:
    Record:
      type: object
      required: [id]
      additionalProperties: false
      properties:
        id: { type: string, readOnly: true }
    Order:
      allOf:
        - $ref: "#/components/schemas/Record"
        - required: [total]
          properties:
            total: { type: integer, maximum: 18446744073709551615 }
            note: { type: string, nullable: true, default: none }
            end: { type: string, format: date-time }
            at: { <<: *point, description: Where }
    NewCategory: { allOf: [{ $ref: "#/components/schemas/Category" }] }
    Category:
      type: object
      required: [name]
      properties:
        name: { type: string }
        children: { type: array, items: { $ref: "#/components/schemas/Category" } }
    Payment:
      type: object
      required: [kind]
      properties: { kind: { type: string } }
      discriminator: { propertyName: kind }
      oneOf: [{ $ref: "#/components/schemas/Card" }, { $ref: "#/components/schemas/Bank" }]
    Card:
      allOf:
        - $ref: "#/components/schemas/Payment"
        - { required: [number], properties: { number: { type: string, pattern: '^\d{16}$' } } }
    Bank:
      allOf:
        - $ref: "#/components/schemas/Payment"
        - { required: [iban], properties: { iban: { type: string } } }

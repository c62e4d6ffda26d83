openapi: 3.0.3
info:
  title: sfnode
  version: "1"
  description: >-
    Unique IDs. IDs in JSON are strings, since JavaScript rounds 64-bit numbers.
    For the same reason, axios gets a single ID above 2^53 as a JSON string.
    No reply that holds an ID may be cached, and no route changes the cluster.
  license: {name: Apache-2.0}
security:
  - {}
  - token: []
paths:
  /v1/id:
    get:
      operationId: getId
      summary: One Snowflake ID
      parameters: [{$ref: "#/components/parameters/Client"}]
      responses:
        "200": {$ref: "#/components/responses/OneId"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/ids:
    get:
      operationId: getIds
      summary: Snowflake IDs in increasing order
      parameters:
        - {name: count, in: query, required: true, schema: {$ref: "#/components/schemas/Count"}}
        - $ref: "#/components/parameters/Client"
      responses:
        "200":
          description: The IDs.
          content:
            application/json: {schema: {$ref: "#/components/schemas/IdList"}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/segment/{name}:
    get:
      operationId: getSegmentIds
      summary: Dense IDs from a segment counter, which must exist
      parameters:
        - $ref: "#/components/parameters/Name"
        - $ref: "#/components/parameters/Count"
        - $ref: "#/components/parameters/Client"
      responses:
        "200": {$ref: "#/components/responses/OneOrManyIds"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/sequence/{name}:
    get:
      operationId: getSequenceIds
      summary: Strictly increasing IDs from a ZooKeeper sequence, which must exist
      parameters:
        - $ref: "#/components/parameters/Name"
        - $ref: "#/components/parameters/Count"
        - $ref: "#/components/parameters/Client"
      responses:
        "200": {$ref: "#/components/responses/OneOrManyIds"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/number/{name}:
    get:
      operationId: getNumbers
      summary: Numbers such as ORD20261230-000123, in a format that --number declares
      parameters:
        - $ref: "#/components/parameters/Name"
        - {name: key, in: query, description: "Fills {key} in the format.", schema: {type: string, maxLength: 64}}
        - {name: count, in: query, schema: {type: integer, minimum: 1, maximum: 1000}}
        - $ref: "#/components/parameters/Client"
      responses:
        "200":
          description: One number as text or, with count, a list.
          content:
            text/plain: {schema: {type: string}}
            application/json:
              schema:
                type: object
                required: [ids]
                additionalProperties: false
                properties:
                  ids: {type: array, items: {type: string}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/uuid:
    get:
      operationId: getUuids
      summary: UUIDs, which need no store
      parameters:
        - {name: version, in: query, schema: {type: integer, enum: [7, 4], default: 7}}
        - $ref: "#/components/parameters/Count"
        - $ref: "#/components/parameters/Client"
      responses:
        "200":
          description: One UUID as text or, with count, a list.
          content:
            text/plain: {schema: {$ref: "#/components/schemas/Uuid"}}
            application/json:
              schema:
                type: object
                required: [ids]
                additionalProperties: false
                properties:
                  ids: {type: array, items: {$ref: "#/components/schemas/Uuid"}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /v1/decode/{id}:
    get:
      operationId: decodeId
      summary: The fields of a Snowflake ID
      parameters:
        - name: id
          in: path
          required: true
          description: An ID, or text that holds IDs, such as a log line.
          schema: {type: string}
        - name: layout
          in: query
          description: A preset or settings, as for --layout. The default is the cluster's.
          schema: {type: string}
      responses:
        "200":
          description: The fields.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Decoded"}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/status:
    get:
      operationId: getStatus
      summary: This node's health, worker ID, time and reservation
      responses:
        "200":
          description: The status, whether or not the node is ready.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Status"}}
        "401": {$ref: "#/components/responses/Unauthorized"}
  /healthz:
    get:
      operationId: getLiveness
      summary: Succeeds while the process answers, whatever the store does
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
  /readyz:
    get:
      operationId: getReadiness
      summary: Succeeds while IDs can be issued. It never waits for a store.
      description: If the daemon has a token and the request does not, a refusal gives only its code.
      security: []
      parameters:
        - name: for
          in: query
          description: >-
            A kind of ID, or any or all of the kinds that are turned on.
            The default is snowflake or, with --no-snowflake, segment.
          schema: {type: string, enum: [snowflake, segment, sequence, any, all]}
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /metrics:
    get:
      operationId: getMetrics
      summary: Prometheus metrics
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "401": {$ref: "#/components/responses/Unauthorized"}
  /openapi.yaml:
    get:
      operationId: getDescription
      summary: This description
      responses:
        "200":
          description: OpenAPI 3.0.
          content:
            application/yaml: {}
        "401": {$ref: "#/components/responses/Unauthorized"}
  /:
    get:
      operationId: getStatusPage
      summary: The status page
      responses:
        "200":
          description: A page with no outside assets.
          content:
            text/html: {}
        "401": {$ref: "#/components/responses/Unauthorized"}
  /api/snowflake/get/{key}:
    get:
      operationId: leafSnowflake
      tags: [leaf]
      summary: Leaf's route for one Snowflake ID. It takes any method and ignores the key.
      parameters: [{$ref: "#/components/parameters/Key"}]
      responses:
        "200": {$ref: "#/components/responses/LeafId"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "500": {$ref: "#/components/responses/Unavailable"}
  /api/segment/get/{key}:
    get:
      operationId: leafSegment
      tags: [leaf]
      summary: Leaf's route for one segment ID. It takes any method.
      parameters: [{$ref: "#/components/parameters/Key"}]
      responses:
        "200": {$ref: "#/components/responses/LeafId"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "500": {$ref: "#/components/responses/Unavailable"}
  /decodeSnowflakeId:
    get:
      operationId: leafDecode
      tags: [leaf]
      summary: Leaf's route for decoding
      parameters: [{name: snowflakeId, in: query, required: true, schema: {type: string}}]
      responses:
        "200":
          description: The fields, with the date in the daemon's time zone, or errorMsg.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                properties:
                  timestamp: {type: string, example: "1567733700834(2019-09-06 09:35:00.834)"}
                  sequenceId: {type: string}
                  workerId: {type: string}
                  errorMsg: {type: string}
        "401": {$ref: "#/components/responses/Unauthorized"}
  /cache:
    get:
      operationId: leafCache
      tags: [leaf]
      summary: Leaf's page of buffers
      responses:
        "302": {description: To the status page.}
        "401": {$ref: "#/components/responses/Unauthorized"}
  /db:
    get:
      operationId: leafDb
      tags: [leaf]
      summary: Leaf's page of counters
      responses:
        "302": {description: To the status page.}
        "401": {$ref: "#/components/responses/Unauthorized"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: Needed if the daemon runs with --token.}
  parameters:
    Name: {name: name, in: path, required: true, schema: {type: string, maxLength: 128}}
    Key: {name: key, in: path, required: true, schema: {type: string}}
    Count:
      name: count
      in: query
      description: With it the reply is a JSON list, and without it one ID as text.
      schema: {$ref: "#/components/schemas/Count"}
    Client:
      name: X-Sfnode-Client
      in: header
      description: Names the caller in metrics and the audit log. The default is the product in User-Agent.
      schema: {type: string}
  responses:
    Text:
      description: Plain text.
      content:
        text/plain: {schema: {type: string}}
    OneId:
      description: The ID in decimal, with no newline.
      content:
        text/plain: {schema: {$ref: "#/components/schemas/Id"}}
    LeafId:
      description: The ID in decimal, with no newline. Accept chooses the type, and the digits are the same.
      content:
        text/plain: {schema: {$ref: "#/components/schemas/Id"}}
        application/json: {schema: {type: integer, format: int64}}
    OneOrManyIds:
      description: One ID as text or, with count, a list.
      content:
        text/plain: {schema: {$ref: "#/components/schemas/Id"}}
        application/json: {schema: {$ref: "#/components/schemas/IdList"}}
    BadRequest:
      description: The request must be changed.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Problem"}}
    Unauthorized:
      description: The token is missing or wrong. The connection is closed.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Problem"}}
    Forbidden:
      description: A browser asked for a page of another site.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Problem"}}
    NotFound:
      description: The name does not exist, or this kind of ID is turned off.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Problem"}}
    Unavailable:
      description: No ID can be issued.
      headers:
        Retry-After:
          description: Seconds to wait. Present only where trying again can help.
          schema: {type: integer}
      content:
        application/json: {schema: {$ref: "#/components/schemas/Problem"}}
  schemas:
    Count: {type: integer, minimum: 1, maximum: 100000}
    Id: {type: string, pattern: "^[1-9][0-9]{0,18}$", example: "1050118621198921728"}
    Uuid: {type: string, pattern: "^[0-9a-f]{8}-[0-9a-f]{4}-[47][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$"}
    IdList:
      type: object
      required: [ids]
      additionalProperties: false
      properties:
        ids: {type: array, items: {$ref: "#/components/schemas/Id"}}
    Problem:
      type: object
      required: [code, error]
      additionalProperties: false
      properties:
        code: {type: string, description: A fixed word for programs., example: unavailable}
        error: {type: string, description: "What happened and what to do, for people."}
        others:
          type: array
          description: From /v1/decode, the IDs of the text that could be decoded.
          items: {$ref: "#/components/schemas/Decoded"}
    Decoded:
      type: object
      required: [id, time, unix_ms, worker, sequence]
      additionalProperties: false
      properties:
        id: {type: string}
        time: {type: string, format: date-time}
        unix_ms: {type: integer, format: int64}
        worker: {type: integer}
        datacenter: {type: integer, description: Present if the layout splits the worker ID.}
        machine: {type: integer}
        sequence: {type: integer}
        others:
          type: array
          description: The IDs after the first, if the text holds several.
          items: {$ref: "#/components/schemas/Decoded"}
        warnings: {type: array, items: {type: string}}
    Status:
      type: object
      description: The fields from name on are present once the node has joined.
      required: [ready, version]
      additionalProperties: false
      properties:
        ready: {type: boolean}
        error: {type: string, description: Why the node is not ready.}
        version: {type: string}
        cluster: {type: string}
        store: {type: string, description: Where the cluster is kept.}
        name: {type: string}
        worker: {type: integer}
        datacenter: {type: integer}
        machine: {type: integer}
        time: {type: string, format: date-time, description: The time that the node stamps on IDs.}
        unix_ms: {type: integer, format: int64}
        clock_offset_ms: {type: integer, format: int64, description: That time less the wall clock.}
        layout: {type: string}
        layout_end: {type: string}
        reserved_until: {type: string, format: date-time}
        reservation_left_ms: {type: integer, format: int64}
        store_losses: {type: integer, description: How often this node has proved that its store lost data.}
        store_error: {type: string, description: Why the last heartbeat failed.}

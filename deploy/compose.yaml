# PostgreSQL, two Tandem servers and a proxy with TLS. docs/hosting.md says how to start it.
name: tandem

x-server: &server
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  command:
    - serve
    - --json
    - --host=0.0.0.0
    - --public-url=${TANDEM_PUBLIC_URL:?set it in .env, such as https://tandem.example.com}
  environment:
    TANDEM_DATABASE: postgres://tandem:${POSTGRES_PASSWORD:?set it in .env}@postgres/tandem?sslmode=disable
  # Whatever else the servers need, such as GH_TOKEN or TANDEM_OIDC_CLIENT_SECRET.
  env_file:
    - path: server.env
      required: false
  depends_on:
    postgres:
      condition: service_healthy
  networks: [proxy, database]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  server-1:
    <<: *server
    volumes: ["home-1:/var/lib/tandem", "./config.toml:/var/lib/tandem/config.toml:ro"]

  server-2:
    <<: *server
    volumes: ["home-2:/var/lib/tandem", "./config.toml:/var/lib/tandem/config.toml:ro"]

  proxy:
    image: haproxy:3.2
    environment:
      TANDEM_BIND: ":8443 ssl crt /run/secrets/tls.pem"
      TANDEM_SERVER_1: server-1:4747
      TANDEM_SERVER_2: server-2:4747
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    secrets: [tls.pem]
    ports: ["443:8443"]
    networks: [proxy]
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: tandem
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which is closed while the first start sets the database up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tandem]
      interval: 2s
      retries: 30
    networks: [database]
    restart: unless-stopped

networks:
  proxy:
  database:
    internal: true

volumes:
  home-1:
  home-2:
  postgres:

secrets:
  tls.pem:
    # The certificate, its chain and its key.
    file: private/tls.pem

# Two pods behind nginx, at http://127.0.0.1:8080. In this directory:
#
#   echo "SECRET=$(openssl rand -hex 24)" > .env
#   docker compose up --build --detach
#   docker compose exec relay1 relay user add NAME --role owner

x-relay: &relay
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  read_only: true
  stop_grace_period: 35s
  ulimits: { nofile: 200000 }
  environment:
    RELAY_DATABASE_URL: postgres://remora:${SECRET:?put SECRET in .env}@postgres/remora?sslmode=disable
    RELAY_PUBLIC_URL: http://127.0.0.1:8080
    # Only nginx can reach the pods, from one of Docker's own networks.
    RELAY_TRUSTED_PROXIES: 172.16.0.0/12,192.168.0.0/16
    RELAY_REDIS_URL: redis://redis
    # Clients follow signed addresses to this name, which resolves to loopback on the host too.
    RELAY_R2_ENDPOINT: http://s3.localhost:8333
    RELAY_R2_BUCKET: files
    RELAY_R2_ACCESS_KEY_ID: remora
    RELAY_R2_SECRET_ACCESS_KEY: ${SECRET}
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }
    bucket: { condition: service_completed_successfully }

services:
  relay1: *relay
  relay2: *relay

  nginx:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    depends_on: [relay1, relay2]

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment: { POSTGRES_USER: remora, POSTGRES_PASSWORD: "${SECRET}" }
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, remora], interval: 2s, retries: 30 }

  redis:
    image: redis:7.2-alpine
    restart: unless-stopped
    command: [--save, ""]

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: [server, -s3, -dir=/data, -master.telemetry=false]
    environment: { AWS_ACCESS_KEY_ID: remora, AWS_SECRET_ACCESS_KEY: "${SECRET}" }
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["files:/data"]
    networks: { default: { aliases: [s3.localhost] } }

  bucket:
    image: chrislusf/seaweedfs:4.18
    entrypoint: [sh, -c]
    command: ["until printf 's3.bucket.create -name files\\ns3.bucket.list\\n' | weed shell -master s3:9333 | grep -q 'files.*size'; do sleep 1; done"]
    depends_on: [s3]

volumes:
  postgres:
  files:

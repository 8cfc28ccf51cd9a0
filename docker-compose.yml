# Copy .env.example to .env and fill it in. docs/deploying.md explains each step.
name: labelquorum

x-redis-url: &redis-url redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}@redis:6379/0

x-labelquorum: &labelquorum
  build: .
  init: true
  restart: unless-stopped
  # Time to finish the writes or the job in hand.
  stop_grace_period: 60s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    redis:
      condition: service_healthy

services:
  backend:
    <<: *labelquorum
    command: [labelquorum, serve, --host, 0.0.0.0, --port, "9090"]
    environment:
      REDIS_URL: *redis-url
      LABEL_STUDIO_URL: ${LABEL_STUDIO_URL:-http://label-studio:8080}
      LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_API_KEY:-}
      LABELQUORUM_SECRET: ${LABELQUORUM_SECRET:-}
      LABELQUORUM_BACKEND_URL: ${LABELQUORUM_BACKEND_URL:-http://labelquorum.internal:9090}
      LABELQUORUM_PUBLIC_URL: ${LABELQUORUM_PUBLIC_URL:-http://localhost:9090}
      LABELQUORUM_LABEL_STUDIO_PUBLIC_URL: ${LABELQUORUM_LABEL_STUDIO_PUBLIC_URL:-}
      LABELQUORUM_POLL_SECONDS: ${LABELQUORUM_POLL_SECONDS:-}
    ports: ["${LABELQUORUM_BIND:-127.0.0.1}:9090:9090"]
    volumes: [data:/data]
    extra_hosts: ["host.docker.internal:host-gateway"]
    networks:
      default:
        # Label Studio refuses a webhook whose host name has no dot.
        aliases: [labelquorum.internal]
      queue:

  worker:
    <<: *labelquorum
    command: [labelquorum, worker]
    environment:
      REDIS_URL: *redis-url
    deploy:
      replicas: ${WORKERS:-2}
    healthcheck:
      test: [CMD, python, -c, "import os, redis; redis.from_url(os.environ['REDIS_URL']).ping()"]
    networks: [queue]

  redis:
    image: redis:7.4-alpine
    # It holds only jobs, which a sync submits again if they are lost.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    networks: [queue]

  label-studio:
    profiles: [label-studio]
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    environment:
      # By default Label Studio calls no private address, and the backend has one.
      USE_DEFAULT_BANNED_SUBNETS: "false"
      USER_ADDITIONAL_BANNED_SUBNETS: 127.0.0.0/8,169.254.0.0/16,::1/128,fe80::/10
      COLLECT_ANALYTICS: "false"
      SENTRY_DSN: ""
      FRONTEND_SENTRY_DSN: ""
    ports: ["127.0.0.1:8080:8080"]
    volumes: [label-studio:/label-studio/data]

networks:
  queue:
    internal: true

volumes:
  data:
  label-studio:

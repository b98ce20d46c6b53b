PYTHON ?= python3
KAFKA_PORT ?= 9092
REDIS_PORT ?= 6379

.PHONY: up down

up:
	@$(PYTHON) -m deploy.local up --kafka-port $(KAFKA_PORT) --redis-port $(REDIS_PORT)

down:
	@$(PYTHON) -m deploy.local down

FROM node:20-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev

FROM node:20-bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends openssh-client \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/examples examples
RUN chmod +x dist/apps/cli/main.js \
  && ln -s /app/dist/apps/cli/main.js /usr/local/bin/stemma \
  && install -d -o node -g node /data
ENV NODE_ENV=production STEMMA_HOST=0.0.0.0 STEMMA_DATA_DIR=/data
USER node
EXPOSE 7480
ENTRYPOINT ["stemma"]
CMD ["serve"]

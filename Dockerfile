# Run "npm run build" first, or let "opkit image" do both steps.
ARG BASE=node:24.22.3-trixie-slim
FROM ${BASE}
COPY build/*.js build/package.json /app/
COPY build/*.mjs /app/
COPY build/*.map /app/
COPY build/files/ /
WORKDIR /app
ENV NODE_ENV=production
# A number, so that the kubelet can see that it is not root.
USER 65532:65532
ENTRYPOINT ["node", "/app/manager.js"]

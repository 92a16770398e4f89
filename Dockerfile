FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/hippo && /opt/hippo/bin/pip install --no-cache-dir '/source[hub]'

FROM python:3.11-slim
# A hub needs no git, but a project node reads its project's origin and history.
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 hippo && install -d -m 0700 -o hippo -g hippo /data /exchange
COPY --from=build /opt/hippo /opt/hippo
ENV PATH=/opt/hippo/bin:$PATH HIPPO_HOME=/data
USER 10001
WORKDIR /home/hippo
VOLUME /data
EXPOSE 7447 9447
CMD ["hippo", "peer", "serve", "--listen", "0.0.0.0:7447"]

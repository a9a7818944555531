FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
# As constraints, the pins apply without bringing in the development tools.
RUN python -m venv /opt/portal \
    && /opt/portal/bin/pip install --no-cache-dir --constraint requirements.txt .

FROM python:3.11-slim
COPY --from=build /opt/portal /opt/portal
RUN useradd --system --create-home portal && install -d -o portal -g portal -m 700 /data
ENV PATH=/opt/portal/bin:$PATH PYTHONUNBUFFERED=1
# So that `serve` and `manage` find the volume without being told.
ENV XDG_DATA_HOME=/data
USER portal
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["biomarker-portal"]
CMD ["serve", "--host", "0.0.0.0"]

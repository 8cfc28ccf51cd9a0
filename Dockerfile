FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/labelquorum && /opt/labelquorum/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/labelquorum /opt/labelquorum
RUN useradd --create-home --uid 10001 labelquorum && install -d -m 700 -o labelquorum /data
# The package's folder is read-only for this user, so Numba keeps its compiled kernels beside the data.
ENV PATH=/opt/labelquorum/bin:$PATH LABELQUORUM_DATA_DIR=/data NUMBA_CACHE_DIR=/data/kernels
USER labelquorum
WORKDIR /data
EXPOSE 9090
HEALTHCHECK --interval=15s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:9090/health')"]
CMD ["labelquorum", "serve", "--host", "0.0.0.0"]

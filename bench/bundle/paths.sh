# Where the programs of the bundle in $here find their libraries, and Python its packages.
export LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# The autoencoders load cuBLAS and cuSPARSE, which a toolkit may not have put on the path.
LD_LIBRARY_PATH+=:${CUDA_HOME:-/usr/local/cuda}/lib64

python=${PYTHON:-python3}
export PYTHONPATH=$here${PYTHONPATH:+:$PYTHONPATH}
# The package's extension loads only in the version of Python that built it.
suffix=$("$python" -c 'import importlib.machinery as m; print(m.EXTENSION_SUFFIXES[0])' 2>/dev/null)
package_fits=false
if [[ -e $here/python/advgpu/_core$suffix ]]; then
  package_fits=true
  PYTHONPATH=$here/python:$PYTHONPATH
fi

# Where the programs of the bundle in $here find their libraries.
export LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# The autoencoders load cuBLAS and cuSPARSE, which a toolkit may not have put on the path.
LD_LIBRARY_PATH+=:${CUDA_HOME:-/usr/local/cuda}/lib64

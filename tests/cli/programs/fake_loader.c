// Stands in for an ICD loader. The one with layers holds the names that a real one looks up.
#ifdef WITH_LAYERS
const char names[] = "OPENCL_LAYERS clInitLayer";
#endif

int clGetPlatformIDs(void) { return 0; }

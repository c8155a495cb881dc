//go:build cuda

package cudaops

/*
#cgo LDFLAGS: -ldl
#include <cuda.h>

static const char *errorName(int code) {
	const char *name = 0;
	return cuGetErrorName(code, &name) == CUDA_SUCCESS && name ? name : "CUDA_ERROR_UNKNOWN";
}
*/
import "C"

import (
	"errors"
	"reflect"
)

const builtWithCUDA = true

func startDriver() error { return driverError("cuInit", int(C.cuInit(0))) }

func driverError(call string, code int) error {
	if code == 0 {
		return nil
	}
	return &DriverError{Call: call, Code: code, Name: C.GoString(C.errorName(C.int(code)))}
}

// named turns an error of gorgonia.org/cu, whose type is an unexported integer with names only for old codes, into a [DriverError].
func named(call string, err error) error {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if value := reflect.ValueOf(cause); value.CanInt() {
			return driverError(call, int(value.Int()))
		}
	}
	return err
}

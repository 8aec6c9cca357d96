module gomutants

// Programs that import the public packages must declare this version or a later one, and released ones declare 1.24.
go 1.24

toolchain go1.27.0

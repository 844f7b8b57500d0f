// Vector types and conversions whose width is a macro, and may be 1.
#pragma once

typedef float float1;
typedef uint uint1;
#define vload1(offset, scalars) ((scalars)[offset])
#define vstore1(value, offset, scalars) ((scalars)[offset] = (value))

// VECTOR_OF(float, 4) is float4. Each of these takes two levels, so that the width is expanded before it is pasted.
#define VECTOR_OF(type, width) VECTOR_OF_NUMBER(type, width)
#define VECTOR_OF_NUMBER(type, width) type##width

// Between a vector and a private array, which the compiler keeps in registers.
#define PACK(width, scalars) PACK_NUMBER(width, scalars)
#define PACK_NUMBER(width, scalars) vload##width(0, scalars)
#define UNPACK(width, value, scalars) UNPACK_NUMBER(width, value, scalars)
#define UNPACK_NUMBER(width, value, scalars) vstore##width(value, 0, scalars)

#define UNROLLED _Pragma("unroll")

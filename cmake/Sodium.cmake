# Compiles the few files of libsodium that the core needs, for a target that has no package of it.

set(FEDLING_SODIUM_SOURCE "" CACHE PATH
  "libsodium's source tree, for keys in a build that is not hosted; see scripts/libsodium-source")
if(NOT FEDLING_SODIUM_SOURCE)
  return()
endif()
set(sodium ${FEDLING_SODIUM_SOURCE}/src/libsodium)
if(NOT EXISTS ${sodium})
  message(FATAL_ERROR "libsodium's source is not in ${FEDLING_SODIUM_SOURCE}. Run "
    "scripts/libsodium-source, or build without keys: -DFEDLING_SODIUM_SOURCE=")
endif()

set(sodium_files
  crypto_aead/chacha20poly1305/sodium/aead_chacha20poly1305.c
  crypto_auth/hmacsha256/auth_hmacsha256.c
  crypto_core/ed25519/ref10/ed25519_ref10.c
  crypto_hash/sha256/cp/hash_sha256_cp.c
  crypto_onetimeauth/poly1305/donna/poly1305_donna.c
  crypto_onetimeauth/poly1305/onetimeauth_poly1305.c
  crypto_scalarmult/curve25519/ref10/x25519_ref10.c
  crypto_scalarmult/curve25519/scalarmult_curve25519.c
  crypto_stream/chacha20/ref/chacha20_ref.c
  crypto_stream/chacha20/stream_chacha20.c
  crypto_verify/sodium/verify.c)
list(TRANSFORM sodium_files PREPEND ${sodium}/)
add_library(fedling_sodium OBJECT ${sodium_files} ${PROJECT_SOURCE_DIR}/src/link/sodium_support.c)
target_compile_definitions(fedling_sodium PRIVATE
  CONFIGURED=1 NATIVE_LITTLE_ENDIAN NDEBUG abort=sodium_misuse)
# Fedling never takes this short cut to a public key, whose table is 30 KB.
set_source_files_properties(${sodium}/crypto_scalarmult/curve25519/ref10/x25519_ref10.c
  PROPERTIES COMPILE_DEFINITIONS ge25519_scalarmult_base=fedling_sodium_left_out)
target_include_directories(fedling_sodium SYSTEM PUBLIC ${sodium}/include PRIVATE ${sodium}/include/sodium)
set(FEDLING_SODIUM_TARGET $<BUILD_INTERFACE:fedling_sodium>)

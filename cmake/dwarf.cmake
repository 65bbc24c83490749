# Unpacks debug info in half the time that zlib takes.
sear_link(deflate libdeflate-dev)

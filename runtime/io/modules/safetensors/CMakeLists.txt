find_package(nlohmann_json 3.9 REQUIRED)

ingot_add_module(safetensors)
target_link_libraries(ingot_safetensors PRIVATE nlohmann_json::nlohmann_json)

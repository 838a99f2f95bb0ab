# In pipeline order: a folder depends only on those above it.
add_subdirectory(support)
add_subdirectory(tree)
add_subdirectory(rules)

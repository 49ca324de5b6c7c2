// A read-only file system for the schemes `suite` and `suite2`. The file at suite://host/N has N bytes, and
// the byte at each offset is that offset modulo 251.
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/experimental/filesystem/filesystem_interface.h"

extern "C" {
void (*set_status)(TF_Status*, TF_Code, const char*);  // given by the test, which saves linking the runtime
int open_files, reads, abi_offset;
}

static int64_t SizeOf(const char* path, TF_Status* status) {
  char* end;
  int64_t size = strtoll(path + 1, &end, 10);
  set_status(status, *end ? TF_NOT_FOUND : TF_OK, *end ? "the plugin has no such file" : "");
  return *end ? -1 : size;
}

static int64_t Read(const TF_RandomAccessFile* file, uint64_t offset, size_t wanted, char* buffer,
                    TF_Status* status) {
  uint64_t size = reinterpret_cast<uint64_t>(file->plugin_file);
  size_t count = 0;
  for (; count < wanted && offset + count < size; ++count) buffer[count] = (offset + count) % 251;
  ++reads;
  set_status(status, count < wanted ? TF_OUT_OF_RANGE : TF_OK, count < wanted ? "past the end" : "");
  return count;
}

template <typename Table>
static Table* Zeroed() {
  return static_cast<Table*>(calloc(1, sizeof(Table)));
}

static void Describe(TF_FilesystemPluginOps* ops, const char* scheme) {
  TF_SetFilesystemVersionMetadata(ops);
  ops->filesystem_ops_abi += abi_offset;
  ops->scheme = strdup(scheme);
  auto* files = ops->random_access_file_ops = Zeroed<TF_RandomAccessFileOps>();
  files->read = Read;
  files->cleanup = [](TF_RandomAccessFile*) { --open_files; };
  auto* system = ops->filesystem_ops = Zeroed<TF_FilesystemOps>();
  system->init = [](TF_Filesystem*, TF_Status* status) { set_status(status, TF_OK, ""); };
  system->cleanup = [](TF_Filesystem*) {};
  system->path_exists = [](const TF_Filesystem*, const char* path, TF_Status* status) { SizeOf(path, status); };
  system->stat = [](const TF_Filesystem*, const char* path, TF_FileStatistics* facts, TF_Status* status) {
    *facts = {SizeOf(path, status), 0, false};
  };
  system->new_random_access_file = [](const TF_Filesystem*, const char* path, TF_RandomAccessFile* file,
                                      TF_Status* status) {
    int64_t size = SizeOf(path, status);
    file->plugin_file = reinterpret_cast<void*>(size);
    open_files += size >= 0;
  };
}

void TF_InitPlugin(TF_FilesystemPluginInfo* info) {
  info->plugin_memory_allocate = malloc;
  info->plugin_memory_free = free;
  info->num_schemes = 2;
  info->ops = static_cast<TF_FilesystemPluginOps*>(calloc(2, sizeof(TF_FilesystemPluginOps)));
  Describe(&info->ops[0], "suite");
  Describe(&info->ops[1], "suite2");
}

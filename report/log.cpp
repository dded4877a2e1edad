#include "report/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/sink.h>

#include <system_error>

#include "report/text.h"

namespace clsan::report {
namespace {

/// spdlog's own sinks go through stdio, which splits long records and trusts its descriptor.
class OutputSink final : public spdlog::sinks::sink {
 public:
  explicit OutputSink(std::shared_ptr<Output> output) : output_(std::move(output)) {}

  void log(const spdlog::details::log_msg& message) override {
    output_->write({message.payload.data(), message.payload.size()});
  }

  // Records arrive formatted and leave unbuffered.
  void flush() override {}
  void set_pattern(const std::string& /*pattern*/) override {}
  void set_formatter(std::unique_ptr<spdlog::formatter> /*formatter*/) override {}

 private:
  std::shared_ptr<Output> output_;
};

}  // namespace

std::string note_without_log(LogFormat format, const std::system_error& cause) {
  const char* outcome =
      format == LogFormat::text ? ". Reports go to standard error instead." : ". The run goes on without a JSON log.";
  return to_text(Note{std::string(cause.what()) + outcome});
}

// The logger stays out of spdlog's registry, which is destroyed at exit before the summary is written.
Log::Log(std::shared_ptr<Output> output, std::shared_ptr<Output> complaints)
    : logger_(std::make_shared<spdlog::logger>("clsan", std::make_shared<OutputSink>(std::move(output)))) {
  logger_->set_error_handler([complaints = std::move(complaints), said = false](const std::string& reason) mutable {
    if (std::exchange(said, true)) return;
    try {
      complaints->write(to_text(Note{reason + ". Reports are missing from that log."}));
    } catch (const std::system_error&) {  // There is nowhere left to say it.
    }
  });
}

void Log::write(std::string_view record) {
  logger_->log(spdlog::level::info, spdlog::string_view_t(record.data(), record.size()));
}

}  // namespace clsan::report

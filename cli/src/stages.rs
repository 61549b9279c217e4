//! Every stage that this binary ships.

use millrace_stage::Entry;

pub fn all() -> Vec<Entry> {
    let libraries = [
        millrace_stages_basic::stages(),
        millrace_stages_database::stages(),
        millrace_stages_capture::stages(),
        millrace_stages_http::stages(),
        millrace_stages_kafka::stages(),
        millrace_stages_stores::stages(),
        millrace_stages_search::stages(),
        millrace_stages_snowflake::stages(),
        millrace_stages_services::stages(),
        millrace_stages_script::stages(),
    ];
    libraries.into_iter().flatten().collect()
}

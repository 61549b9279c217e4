//! The logs of jobs and engines. `collection` is `jobs` or `engines`.

use millrace_protocol::{LogPage, LogQuery, RunQuery, RunQueryFilter};
use web_sys::Blob;

use super::asking;
use crate::api::Call;

pub fn page(collection: &str, id: &str, query: &LogQuery) -> Call<LogPage> {
    asking(&[collection, id, "log"], query).call()
}

pub fn download(collection: &str, id: &str, query: &LogQuery) -> Call<(String, Blob)> {
    asking(&[collection, id, "log", "download"], query).file()
}

pub fn queries(job: &str, filter: &RunQueryFilter) -> Call<Vec<RunQuery>> {
    asking(&["jobs", job, "queries"], filter).call()
}

//! Stages for trying pipelines out.

mod data_generator;
mod fake;
mod fault;
mod processors;
mod random_record;
mod raw_data;

pub use data_generator::DevDataGenerator;
pub use fault::DevFault;
use millrace_stage::{Json, StageError, Upload, json};
pub use processors::{DevIdentity, DevRandomError, DevRecordCreator};
pub use random_record::DevRandomRecord;
pub use raw_data::DevRawData;

/// The origins resume by the number of records that they have given.
fn offset_of(records: u64) -> Json {
    json!({ "records": records })
}

fn records_in(offset: Option<&Json>) -> Result<u64, StageError> {
    let foreign =
        || StageError::new("DEV_002", "The stored offset was left by another kind of origin. Reset the origin.");
    offset.filter(|offset| !offset.is_null()).map_or(Ok(0), |offset| offset["records"].as_u64().ok_or_else(foreign))
}

fn accept_offset(upload: Upload) -> Result<Json, String> {
    let records = upload.own()?["records"].as_u64();
    records.map(offset_of).ok_or_else(|| format!("Give how many records to pass over, as in {}.", offset_of(100)))
}

//! Where a job's origin has got to.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct InstanceOffset {
    pub instance: u32,
    /// Its shape is the origin's own.
    pub offset: Value,
}

/// Makes an inactive job's instance carry on from here, with its stages' memory cleared.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UploadOffset {
    /// One that Millrace showed, or StreamSets' `{"version": 2, "offsets": {…}}`.
    pub offset: Value,
}

//! Send Response.

use std::sync::Arc;

use millrace_record::{Record, RecordError};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Checkpointed, Context, Destination, Example, Form, Logic, Output, Role, SettingError, StageError, StageType,
};

use super::replies::{HEADER_PREFIX, Replies, STATUS};
use crate::message::{header_name, header_value};

const FOR_ERRORS: &str = "com_streamsets_pipeline_stage_destination_tooriginresponse_ToErrorOriginResponseDTarget";

/// Puts records in the answer to the request that a REST Service made them of.
///
/// Where it reads the pipeline's errors, they go in the envelope's `error`, and their message in `errorMessage`. A
/// record's attribute `responseHeader_NAME` becomes the header NAME.
#[derive(Form)]
pub struct SendResponse {
    /// The answer's status.
    #[setting(tab = "Response", default = 200, min = 200, max = 599)]
    status: u16,
    /// Added to the answer.
    headers: Vec<HeaderRow>,
}

#[derive(Form)]
struct HeaderRow {
    /// The header's name.
    #[setting(required, example = "Cache-Control")]
    name: String,
    /// The header's value.
    #[setting(example = "no-store")]
    value: String,
}

struct Responder {
    attributes: Vec<(String, String)>,
    replies: Arc<Replies>,
}

impl StageType for SendResponse {
    const ABOUT: About = About {
        stage_type: "send_response",
        label: "Send Response",
        role: Role::Destination,
        library: crate::LIBRARY,
        icon: icondata_lu::LuReply,
        streamsets: &["com_streamsets_pipeline_stage_destination_tooriginresponse_ToOriginResponseDTarget", FOR_ERRORS],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Answer that something was created",
        settings: "status: 201",
        input: r#"{"id": 1}"#,
        outputs: &["{\"httpStatusCode\":201,\"data\":[{\"id\":1}],\"error\":[]}\n"],
    }];

    fn translate(from: &mut Translation) {
        from.number("status", "statusCode", if from.stage_name() == FOR_ERRORS { 500 } else { 200 });
        from.table("headers", "headers", |row| {
            row.text("name", "key", "");
            row.text("value", "value", "");
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let mut attributes = vec![(STATUS.to_owned(), self.status.to_string())];
        for (at, HeaderRow { name, value }) in self.headers.into_iter().enumerate() {
            header_name(&name).and(header_value(&value)).map_err(|error| error.within(&format!("headers[{at}]")))?;
            attributes.push((format!("{HEADER_PREFIX}{name}"), value));
        }
        Ok(Logic::Destination(Box::new(Responder { attributes, replies: context.shared.get() })))
    }
}

impl Destination for Responder {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        for mut record in records {
            self.attributes.iter().for_each(|(name, value)| record.header.set_attribute(name, value));
            if let Some(stray) = self.replies.add(record) {
                let message = "No request to a REST Service waits for this record. If a stage made it anew, turn on \
                               the service's One at a time.";
                output.reject(stray, RecordError::new("no_request", message));
            }
        }
        Ok(())
    }

    /// No answer leaves before the commit.
    fn is_transactional(&self) -> bool {
        true
    }
}

impl Checkpointed for Responder {}

//! A file as an answer.

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

use crate::Exported;

impl IntoResponse for Exported {
    fn into_response(self) -> Response {
        let name = url::form_urlencoded::byte_serialize(self.file_name.as_bytes()).collect::<String>();
        let disposition = format!("attachment; filename*=UTF-8''{}", name.replace('+', "%20"));
        ([(CONTENT_TYPE, self.media_type.to_owned()), (CONTENT_DISPOSITION, disposition)], self.bytes).into_response()
    }
}

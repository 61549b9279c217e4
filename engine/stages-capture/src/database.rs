//! The Database connection, for origins that open their own sockets.

use millrace_stage::form::{FormBuilder, FormReader};
use millrace_stage::{Connected, Form, SettingError};
use millrace_stages_database::Database;

/// Its isolation level does not apply, since a snapshot needs its own.
pub struct Connection {
    pub database: Database,
    pub init_query: Option<String>,
}

impl Form for Connection {
    const HELP: &'static str = Database::HELP;

    fn declare(form: &mut FormBuilder) {
        Connected::<Database>::declare(form);
    }

    fn read(reader: &FormReader<'_>) -> Result<Self, SettingError> {
        let (Connected(database), init_query) = (Connected::read(reader)?, reader.get::<String>("init_query")?);
        Ok(Self { database, init_query: Some(init_query).filter(|query| !query.trim().is_empty()) })
    }
}

//! The tables that the log's events name by number.

use std::collections::HashMap;
use std::sync::Arc;

use millrace_connect::Waiter;
use millrace_stage::{Context, StageError};
use mysql_async::binlog::events::{Event, TableMapEvent};

use super::Plan;
use super::layout::{Layout, Unreadable};
use super::server::{Server, failed};
use crate::table::{Table, TableName};

pub struct Mapped {
    pub table: Table,
    pub layout: Layout,
    /// The table map that it was made from. Its number changes when the table is altered.
    map: Vec<u8>,
}

#[derive(Default)]
pub struct Maps {
    /// Those of this transaction. A table that is not selected has none.
    by_number: HashMap<u64, Option<Arc<Mapped>>>,
    latest: HashMap<TableName, Arc<Mapped>>,
    charsets: HashMap<u16, String>,
}

impl Maps {
    pub fn get(&self, number: u64) -> Option<Option<Arc<Mapped>>> {
        self.by_number.get(&number).cloned()
    }

    pub fn end_transaction(&mut self) {
        self.by_number.clear();
    }

    /// It gives the table if its columns are not those that it last had.
    pub(super) fn learn(
        &mut self,
        event: &Event,
        plan: &Plan,
        context: &Context,
    ) -> Result<Option<Arc<Mapped>>, StageError> {
        let map: TableMapEvent =
            event.read_event().map_err(|_| StageError::new("MYSQL_004", "A table map cannot be read."))?;
        let name = TableName { schema: map.database_name().into_owned(), table: map.table_name().into_owned() };
        let known = self.latest.get(&name).cloned();
        let mapped = match known.as_ref().filter(|known| known.map == event.data()) {
            Some(known) => Some(known.clone()),
            None if plan.selection.includes(&name) => {
                let layout = Waiter::until_stop(context).wait(self.layout(&map, &name, plan))??;
                let columns = layout.columns.iter().filter(|column| !column.is_hidden()).map(|column| &column.declared);
                let table = plan.values.table(name.clone(), columns, &layout.key, &plan.login.zone(context));
                let mapped = Arc::new(Mapped { table, layout, map: event.data().to_vec() });
                self.latest.insert(name, mapped.clone());
                Some(mapped)
            }
            None => None,
        };
        self.by_number.insert(map.table_id(), mapped.clone());
        Ok(mapped
            .filter(|new| known.is_some_and(|old| !Arc::ptr_eq(&old, new) && !new.table.has_columns_of(&old.table))))
    }

    async fn layout(&mut self, map: &TableMapEvent<'_>, name: &TableName, plan: &Plan) -> Result<Layout, StageError> {
        let (mut server, failed) = (Server::connect(plan).await?, failed("Describing a table failed"));
        if self.charsets.is_empty() {
            self.charsets = server.charsets().await.map_err(&failed)?;
        }
        let (now, is_mariadb) = (server.describe(name).await.map_err(&failed)?, server.is_mariadb());
        server.close().await;
        let remedy = "With binlog_row_metadata = FULL, the server logs what is needed. To get past these changes, \
            ignore the table, or reset the origin and take a snapshot.";
        Layout::of(map, &now, &self.charsets, is_mariadb).map_err(|unreadable| match unreadable {
            Unreadable::Altered if now.columns.is_empty() => StageError::new(
                "MYSQL_002",
                format!("{name} has been dropped, or the user lacks SELECT on it. {remedy}"),
            ),
            Unreadable::Altered => StageError::new(
                "MYSQL_002",
                format!("{name} has been altered since a change that is being read. {remedy}"),
            ),
            Unreadable::Garbled => StageError::new(
                "MYSQL_004",
                format!("{name} has a column of a kind that cannot be read, such as a compressed one."),
            ),
        })
    }
}

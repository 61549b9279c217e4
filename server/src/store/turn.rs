//! Taking turns. Placement reads a whole fleet and a whole queue, which no compare-and-set on one row could guard.

use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ConnectionTrait, DbBackend};

use super::{Tx, clock};
use crate::error::Result;

/// A hub that freezes or is cut off in its turn loses it soon enough for engines to keep their leases at another.
const POSTGRES_TIME_LIMIT: &str = "SET LOCAL idle_in_transaction_session_timeout = '5s'";

mod row {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "turns")]
    pub struct Model {
        /// The organization's.
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub taken: i64,
    }

    crate::store::without_relations!();
}

impl Tx {
    /// Waits until no other transaction of the organization that has taken the turn is open, on any hub, and gives the
    /// time at which that was. Take it before any other write, so that no two transactions wait for each other.
    pub async fn take_turn(&self) -> Result<i64> {
        match self.get_database_backend() {
            // It has one writer at a time as it is.
            DbBackend::Sqlite => Ok(self.now),
            _ => self.turn.get_or_try_init(|| self.wait_for_turn()).await.copied(),
        }
    }

    async fn wait_for_turn(&self) -> Result<i64> {
        if self.get_database_backend() == DbBackend::Postgres {
            self.execute_unprepared(POSTGRES_TIME_LIMIT).await?;
        }
        let id = self.organization();
        let count_up = self.update(&id, <row::ActiveModel as Default>::default());
        if count_up.col_expr(row::Column::Taken, Expr::col(row::Column::Taken).add(1)).exec(self).await?.rows_affected
            == 0
        {
            self.insert(row::ActiveModel { id: Set(id.clone()), organization_id: Set(id), taken: Set(1) }).await?;
        }
        clock(self).await
    }
}

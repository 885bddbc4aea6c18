use rusqlite::ErrorCode;
use shared::Code;

use crate::ApiError;
use crate::error::DISK_FULL;

impl From<rusqlite::Error> for ApiError {
    fn from(error: rusqlite::Error) -> Self {
        let message = match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => DISK_FULL,
            Some(ErrorCode::SystemIoFailure) => {
                "The server cannot write to its disk, which may be full. Free some space there, then try again."
            }
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                "The database is damaged. Run `tandem verify`, and restore a backup into an empty home."
            }
            _ => return Self::internal(error),
        };
        tracing::error!("{error}");
        Self::new(Code::Unavailable, message)
    }
}

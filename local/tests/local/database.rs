//! The address of a PostgreSQL database, and its password.

use tandem_local::Config;
use tandem_local::config::PostgresAddress;

#[test]
fn an_address_is_shown_without_its_password_wherever_that_is_written() {
    for (written, shown) in [
        ("postgres://ada:Hush@db:5433/work", "postgres://ada@db:5433/work"),
        (" postgresql://ada:%48ush%2F@db/work?sslmode=require\n", "postgresql://ada@db/work"),
        ("postgres://ada:Hush@Hush:#@[::1]:5432,db/work", "postgres://ada@[::1]:5432,db/work"),
        ("postgres://db/work?user=ada&password=Hush=&sslpassword=Hush", "postgres://db/work?user=ada"),
        ("postgres:///work?password=Hush&host=/run/postgresql", "postgres:///work?host=/run/postgresql"),
        ("postgres://:Hush@db", "postgres://db"),
    ] {
        let config = Config::parse(&format!("database = {written:?}")).unwrap();
        let address = config.database.as_ref().unwrap();
        assert_eq!(address.to_string(), shown);
        assert_eq!(serde_json::json!(address), shown);
        assert!(!format!("{config:?}").contains("ush"), "{config:?}");
    }
    let address: PostgresAddress = "postgres://ada:p@%73s@db/work?sslmode=require".parse().unwrap();
    assert_eq!(address.expose(), "postgres://ada:p%40%73s@db/work?sslmode=require");
}

#[test]
fn an_address_whose_password_could_pass_for_a_name_is_refused_and_not_repeated() {
    let written = [
        "mysql://ada:Hush@db/work",
        "host=db password=Hush",
        "ada:Hush@db/work",
        "postgres://ada:Hush/work",
        "postgres://ada:12/Hush@db/work",
        "postgres://ada:12?Hush@db/work",
        "postgres://ada:x@Hush/x@db/work",
        "postgres://ada%3AHush@db/work",
        "postgres://db/work?password=x@Hush",
        "postgres://db/work?password=x&Hush",
        "postgres://db/work?password=x&Hush=x",
        "postgres://db/work&password=Hush",
        "postgres://db;password=Hush",
        "postgres://db/work?user=ada?password=Hush",
    ];
    let lines = written.map(|written| (format!("database = {written:?}"), "`database` must be an address like"));
    let slips = [
        ("database = postgres://ada:Hush@db/work", "not TOML"),
        ("database = \"postgres://ada:Hush\\q@db/work\"", "not TOML"),
        ("databse = \"postgres://ada:Hush@db/work\"", "Did you mean `database`?"),
    ];
    for (line, problem) in lines.into_iter().chain(slips.map(|(line, problem)| (line.to_owned(), problem))) {
        let error = Config::parse(&line).expect_err(&line);
        assert!(error.to_string().contains(problem) && !format!("{error:?}").contains("Hush"), "{line}: {error}");
    }
}

//! What a table's columns and words mean, in other languages and as a person chooses.

use tandem_import::{Backlog, ImportError, Options};

use crate::support::{attempt_with, outline, read};

fn chosen(text: &str, columns: &str) -> Result<Backlog, ImportError> {
    attempt_with("t.csv", text, &Options { columns: columns.parse()?, ..Options::default() })
}

#[test]
fn jira_is_read_in_its_commonest_languages() {
    let languages = [
        ("Summary,Issue key,Status,Resolution,Description,Priority", ["To Do", "Done", "Won't Do", "High"]),
        (
            "Zusammenfassung,Vorgangsschlüssel,Status,Lösung,Beschreibung,Priorität",
            ["Zu erledigen", "Fertig", "Duplikat", "Hoch"],
        ),
        ("Résumé,Clé de ticket,État,Résolution,Description,Priorité", ["À faire", "Terminé(e)", "Doublon", "Élevée"]),
        (
            "Resumen,Clave de incidencia,Estado,Resolución,Descripción,Prioridad",
            ["Tareas por hacer", "Finalizada", "No se hará", "Alta"],
        ),
        (
            "Resumo,Chave da item,Status,Resolução,Descrição,Prioridade",
            ["Tarefas pendentes", "Concluído", "Duplicado", "Alta"],
        ),
        (
            "Riepilogo,Chiave ticket,Stato,Risoluzione,Descrizione,Priorità",
            ["Da completare", "Completato", "Duplicato", "Alta"],
        ),
        ("Samenvatting,Issuecode,Status,Oplossing,Beschrijving,Prioriteit", ["Te doen", "Gereed", "Duplicaat", "Hoog"]),
        (
            "Podsumowanie,Klucz zgłoszenia,Status,Rozwiązanie,Opis,Priorytet",
            ["Do zrobienia", "Gotowe", "Duplikat", "Wysoki"],
        ),
        ("Тема,Ключ проблемы,Статус,Решение,Описание,Приоритет", ["К выполнению", "ГОТОВО", "Дубликат", "Высокий"]),
        ("要約,課題キー,ステータス,解決状況,説明,優先度", ["進行中", "完了", "対応しない", "高"]),
        ("概要,问题关键字,状态,解决结果,描述,优先级", ["待办", "已完成", "重复", "高"]),
        ("요약,이슈 키,상태,해결,설명,우선 순위", ["해야 할 일", "완료", "중복", "높음"]),
    ];
    for (header, [open, done, dropped, high]) in languages {
        let backlog = read(
            "t.csv",
            format!("{header}\nA,S-1,{open},,Text,{high}\nB,S-2,{done},{done}\nC,S-3,{done},{dropped}\n"),
        );
        assert_eq!(outline(&backlog), ["t: [ ] A", "t: [x] B", "t: [~] C"], "{header}");
        let first = &backlog.tasks[0];
        assert_eq!((first.id.as_deref(), first.priority, backlog.warnings), (Some("s-1"), Some(1), vec![]), "{header}");
        assert!(first.body.starts_with("Text\n"), "{header}");
    }
}

#[test]
fn a_teams_own_status_is_settled_by_jiras_other_columns() {
    let text = "Résumé,Clé de ticket,ID de ticket,État,Catégorie d'état,Résolu,Parent,Lien du ticket entrant (Blocks),\
        Champs personnalisés (Critères d'acceptation)\nA,S-1,101,En prod,Terminé\nB,S-2,102,Recette,En cours,,103,S-1,Ça marche\n\
        C,S-3,103,Déployé,,05/août/25 2:47 PM\n";
    let backlog = read("t.csv", text);
    assert_eq!(outline(&backlog), ["t: [x] A", "t: [ ] B <- A", "t: [x] C"]);
    assert_eq!((&*backlog.tasks[1].done_when, backlog.warnings), ("Ça marche", vec![]));
    assert!(backlog.tasks[1].body.contains("- État: Recette"));
}

#[test]
fn the_goal_is_the_first_column_that_is_filled_in_each_row() {
    let backlog = read("t.csv", "title,Project,Epic,Milestone,Milestone\nA,Shop,Cart\nB,Shop,,,May\nC,Shop\nD\n");
    assert_eq!(outline(&backlog), ["Cart: [ ] A", "May: [ ] B", "Shop: [ ] C", "t: [ ] D"]);
    assert_eq!(backlog.tasks[0].body, "- Project: Shop");
}

#[test]
fn a_person_says_what_unknown_columns_hold() {
    let text = "Laji;Yhteenveto;Tila;Tila;Notes\nTask;Kori;Done;Open;x\nBug;Posti;Open;Done;y\n";
    let refusal = |columns| chosen(text, columns).unwrap_err().to_string();
    assert!(
        refusal("").starts_with("t.csv, line 1: No title column among \"Laji\", \"Yhteenveto\""),
        "{}",
        refusal("")
    );
    assert!(refusal("title=Nimi").contains("There is no column \"Nimi\""));
    assert!(refusal("name=Laji").contains("Write FIELD=HEADING"));
    assert!(refusal("title=#2\nstatus=Tila").contains("Two columns are \"Tila\""));
    assert!(chosen(text, "title=yhteenveto").unwrap().warnings[0].starts_with("No status column was found"));
    let backlog = chosen(text, "title=#2\nstatus=#3\nbody=").unwrap();
    assert_eq!(outline(&backlog), ["t: [x] Kori", "t: [ ] Posti"]);
    assert_eq!(backlog.tasks[0].body, "- Laji: Task\n- Tila: Open\n- Notes: x");
}

#[test]
fn a_space_beside_a_quoted_cell_does_not_split_it() {
    let backlog = read("t.csv", "status, title, notes\nopen, \"A, \"\"b\"\"\" , \"c,\nd\"\ndone,5\" nails,\"\"");
    let found: Vec<_> = backlog.tasks.iter().map(|task| (&*task.title, &*task.body)).collect();
    assert_eq!(found, [("A, \"b\"", "c,\nd"), ("5\" nails", "")]);
}

//! What trackers and people call columns, statuses and priorities, in each language that Jira is commonly set to.
//!
//! Names have commas between them, best first, and match whatever their case, accents and spacing.

use crate::ColumnRole::{self, *};

pub struct Language {
    pub columns: &'static [(ColumnRole, &'static str)],
    /// Part of the heading of Jira's column for the issues that block this one, which ends in "(Blocks)".
    pub inward: &'static str,
    pub open: &'static str,
    pub done: &'static str,
    pub dropped: &'static str,
    /// From 0 to 4.
    pub priorities: [&'static str; 5],
    pub yes: &'static str,
    pub no: &'static str,
}

pub const LANGUAGES: [Language; 12] =
    [ENGLISH, GERMAN, FRENCH, SPANISH, PORTUGUESE, ITALIAN, DUTCH, POLISH, RUSSIAN, JAPANESE, CHINESE, KOREAN];

const ENGLISH: Language = Language {
    columns: &[
        (Title, "title, task title, summary, task name, card name, subject, task, name, issue, item, todo"),
        (Id, "issue key, key, id, task id, issue id, number, ticket, work item key"),
        (IssueNumber, "issue id, work item id"),
        (Body, "description, body, details, card description, notes"),
        (DoneWhen, "done when, acceptance criteria, acceptance, done condition, success criteria, definition of done"),
        (Status, "status, state"),
        (StatusCategory, "status category"),
        (Resolution, "resolution, state reason"),
        (Resolved, "resolved"),
        (Ticked, "done, completed, complete, completed at, finished, closed"),
        (Priority, "priority, prio"),
        (Goal, "goal, epic, epic name, milestone, group, section, section/column, phase, project, project name"),
        (DependsOn, "depends on, dependencies, blocked by, blocked by (dependencies), predecessors"),
        (Parent, "parent, parent id, parent key, parent task, parent issue"),
        (Files, "files, paths"),
    ],
    inward: "inward",
    open: "open, opened, reopened, new, to do, backlog, icebox, triage, ready, ready for dev, \
        selected for development, next, up next, planned, pending, not started, unstarted, started, in progress, \
        doing, active, wip, review, in review, code review, testing, qa, blocked, waiting, on hold, paused, deferred, \
        later, someday, draft, pinned, hooked, not done, incomplete, proposed, approved, claimed, merging, needs you, \
        unresolved",
    done: "done, closed, complete, completed, finished, resolved, fixed, shipped, released, merged, delivered",
    dropped: "cancelled, canceled, won't do, won't fix, will not do, not planned, duplicate, dropped, rejected, \
        declined, abandoned, obsolete, invalid, skipped, cannot reproduce",
    priorities: [
        "critical, urgent, blocker, highest",
        "high, major",
        "medium, normal, med, default",
        "low, minor",
        "lowest, trivial",
    ],
    yes: "yes, y, x, true, 1, 100",
    no: "no, n, false, 0",
};

const GERMAN: Language = Language {
    columns: &[
        (Title, "Titel, Zusammenfassung, Betreff, Aufgabe"),
        (Id, "Vorgangsschlüssel, Schlüssel, Vorgangs-ID"),
        (IssueNumber, "Vorgangs-ID"),
        (Body, "Beschreibung"),
        (DoneWhen, "Akzeptanzkriterien, Abnahmekriterien"),
        (StatusCategory, "Statuskategorie"),
        (Resolution, "Lösung"),
        (Ticked, "Erledigt"),
        (Priority, "Priorität"),
        (Goal, "Meilenstein, Projekt, Projektname"),
        (DependsOn, "Abhängigkeiten, Blockiert von"),
        (Parent, "Übergeordnet, Übergeordnete ID, Übergeordneter Schlüssel"),
    ],
    inward: "eingehend, intern",
    open: "Offen, Neu, Zu erledigen, Aufgaben, In Arbeit, In Bearbeitung, Wird ausgeführt, In Prüfung, \
        Wird überprüft, Erneut geöffnet, Zur Entwicklung ausgewählt, Blockiert, Nicht erledigt",
    done: "Erledigt, Fertig, Geschlossen, Abgeschlossen, Gelöst, Behoben",
    dropped: "Abgebrochen, Abgelehnt, Verworfen, Storniert, Duplikat, Wird nicht erledigt, Wird nicht gemacht, \
        Wird nicht behoben, Nicht reproduzierbar",
    priorities: ["Höchste, Sehr hoch, Kritisch", "Hoch", "Mittel", "Niedrig, Gering", "Niedrigste, Sehr niedrig"],
    yes: "ja, wahr",
    no: "nein, falsch",
};

const FRENCH: Language = Language {
    columns: &[
        (Title, "Titre, Résumé, Sujet, Tâche"),
        (Id, "Clé de ticket, Clé du ticket, Clé de la demande, Clé de demande, Clé, ID de ticket"),
        (IssueNumber, "ID de ticket, ID du ticket, ID de la demande"),
        (Body, "Descriptif"),
        (DoneWhen, "Critères d'acceptation"),
        (Status, "Statut, État"),
        (StatusCategory, "Catégorie d'état"),
        (Resolved, "Résolu, Résolue"),
        (Priority, "Priorité"),
        (Goal, "Jalon, Projet, Nom du projet"),
        (DependsOn, "Dépendances, Bloqué par"),
        (Parent, "ID parent, Clé parent"),
    ],
    inward: "entrant",
    open: "À faire, En cours, Ouvert, Ouverte, Nouveau, Rouvert, Rouverte, En attente, En revue, Revue en cours, \
        En cours de revue, Sélectionné pour le développement, Bloqué, Non résolu",
    done: "Terminé, Terminé(e), Fait, Fini, Fermé, Fermée, Résolu, Résolue, Corrigé, Clos, Clôturé, Livré",
    dropped: "Annulé, Annulée, Abandonné, Rejeté, Refusé, Doublon, Ne sera pas fait, Ne sera pas corrigé, \
        Ne pas faire, Impossible à reproduire",
    priorities: [
        "La plus élevée, La plus haute, Très élevée, Bloquant, Critique",
        "Élevée, Haute, Majeur",
        "Moyenne, Moyen",
        "Basse, Faible, Mineur",
        "La plus basse, La plus faible",
    ],
    yes: "oui, vrai",
    no: "non, faux",
};

const SPANISH: Language = Language {
    columns: &[
        (Title, "Título, Resumen, Asunto, Tarea"),
        (Id, "Clave de incidencia, Clave de la incidencia, Clave de actividad, Clave, ID de la incidencia"),
        (IssueNumber, "ID de la incidencia, ID de incidencia"),
        (Body, "Descripción"),
        (DoneWhen, "Criterios de aceptación"),
        (Status, "Estado"),
        (StatusCategory, "Categoría de estado"),
        (Resolution, "Resolución"),
        (Resolved, "Resuelta, Resuelto"),
        (Priority, "Prioridad"),
        (Goal, "Hito, Proyecto, Nombre del proyecto"),
        (DependsOn, "Dependencias, Bloqueado por"),
        (Parent, "Principal, ID principal, Clave principal, Padre"),
    ],
    inward: "entrante, entrada, adentro",
    open: "Tareas por hacer, Por hacer, Pendiente, En curso, En progreso, En revisión, Abierta, Abierto, Reabierta, \
        Nuevo, Seleccionado para desarrollo, Bloqueado, Sin resolver",
    done: "Finalizada, Finalizado, Listo, Hecho, Completado, Completada, Terminado, Terminada, Cerrada, Cerrado, \
        Resuelta, Resuelto, Solucionado",
    dropped: "Cancelado, Cancelada, Rechazado, Rechazada, Descartado, Descartada, Duplicado, Duplicada, No se hará, \
        No se solucionará, No se puede reproducir",
    priorities: ["Más alta, Muy alta, Máxima, Crítica, Urgente", "Alta", "Media", "Baja", "Más baja, Muy baja, Mínima"],
    yes: "sí, verdadero",
    no: "falso",
};

const PORTUGUESE: Language = Language {
    columns: &[
        (Title, "Resumo, Sumário, Assunto, Tarefa"),
        (Id, "Chave da item, Chave do item, Chave do problema, Chave da pendência, Chave do ticket, Chave, ID da item"),
        (IssueNumber, "ID da item, ID do item, ID do problema"),
        (Body, "Descrição"),
        (DoneWhen, "Critérios de aceite, Critérios de aceitação"),
        (Status, "Situação"),
        (StatusCategory, "Categoria do status, Categoria de status"),
        (Resolution, "Resolução"),
        (Resolved, "Resolvido"),
        (Priority, "Prioridade"),
        (Goal, "Projeto, Nome do projeto"),
        (Parent, "Pai, ID do pai, Chave pai"),
    ],
    inward: "entrada, intern",
    open: "Tarefas pendentes, Itens pendentes, A fazer, Para fazer, Pendente, Em andamento, Em progresso, \
        Em análise, Em revisão, Aberto, Aberta, Reaberto, Não resolvido",
    done: "Concluído, Concluída, Itens concluídos, Feito, Fechado, Fechada, Resolvido, Resolvida, Corrigido",
    dropped: "Rejeitado, Recusado, Não será feito, Não vai ser feito, Não será corrigido, Não é possível reproduzir",
    priorities: ["Mais alta, Muito alta, Altíssima", "Alto", "Médio", "Baixa, Baixo", "Mais baixa, Muito baixa"],
    yes: "sim, verdadeiro",
    no: "não",
};

const ITALIAN: Language = Language {
    columns: &[
        (Title, "Titolo, Riepilogo, Sommario, Oggetto"),
        (Id, "Chiave ticket, Chiave del ticket, Chiave segnalazione, Chiave problema, Chiave, ID ticket"),
        (IssueNumber, "ID ticket, ID segnalazione"),
        (Body, "Descrizione"),
        (DoneWhen, "Criteri di accettazione"),
        (Status, "Stato"),
        (StatusCategory, "Categoria di stato, Categoria stato, Categoria dello stato"),
        (Resolution, "Risoluzione"),
        (Resolved, "Risolto, Risolti, Risolta"),
        (Priority, "Priorità"),
        (Goal, "Progetto, Nome progetto, Nome del progetto"),
        (Parent, "Principale, Elemento principale, Chiave principale"),
    ],
    inward: "ingresso, entrata",
    open: "Da completare, Da fare, In corso, In revisione, In attesa, Aperto, Aperta, Riaperto, Non risolto",
    done: "Completato, Completata, Operazione completata, Fatto, Chiuso, Chiusa, Risolto, Risolta",
    dropped: "Annullato, Annullata, Rifiutato, Respinto, Duplicato, Da non fare, Non verrà fatto, \
        Impossibile riprodurre",
    priorities: ["Massima, Molto alta", "Elevata", "Normale", "Bassa", "Molto bassa"],
    yes: "vero",
    no: "falso",
};

const DUTCH: Language = Language {
    columns: &[
        (Title, "Samenvatting, Onderwerp, Taak"),
        (Id, "Issuecode, Issuesleutel, Sleutel"),
        (Body, "Beschrijving, Omschrijving"),
        (DoneWhen, "Acceptatiecriteria"),
        (StatusCategory, "Statuscategorie"),
        (Resolution, "Oplossing, Resolutie"),
        (Resolved, "Opgelost"),
        (Priority, "Prioriteit"),
        (Goal, "Projectnaam"),
        (Parent, "Bovenliggend, Bovenliggende, Bovenliggend item"),
    ],
    inward: "inkomend",
    open: "Te doen, Nog doen, Nog te doen, Actief, In uitvoering, In behandeling, Bezig, Heropend, Niet opgelost",
    done: "Gereed, Klaar, Voltooid, Afgerond, Gesloten, Opgelost",
    dropped: "Geannuleerd, Afgewezen, Duplicaat, Wordt niet gedaan, Wordt niet opgelost, Niet reproduceerbaar",
    priorities: ["Hoogste, Kritiek", "Hoog", "Gemiddeld, Normaal", "Laag", "Laagste"],
    yes: "waar",
    no: "nee, onwaar",
};

const POLISH: Language = Language {
    columns: &[
        (Title, "Tytuł, Podsumowanie, Temat, Zadanie"),
        (Id, "Klucz zgłoszenia, Klucz, Id. zgłoszenia"),
        (IssueNumber, "Id. zgłoszenia, Identyfikator zgłoszenia"),
        (Body, "Opis"),
        (DoneWhen, "Kryteria akceptacji"),
        (Status, "Stan"),
        (StatusCategory, "Kategoria statusu"),
        (Resolution, "Rozwiązanie"),
        (Resolved, "Rozwiązane, Rozwiązano"),
        (Priority, "Priorytet"),
        (Goal, "Nazwa projektu"),
        (Parent, "Element nadrzędny, Nadrzędne, Klucz nadrzędny"),
    ],
    inward: "przychodz, wewnętrz",
    open: "Do zrobienia, W toku, W trakcie, W trakcie weryfikacji, Otwarte, Otwarty, Nowe, Nierozwiązane",
    done: "Gotowe, Zrobione, Wykonane, Ukończone, Zakończone, Zamknięte, Zamknięty, Rozwiązane, Naprawione",
    dropped: "Anulowane, Anulowano, Odrzucone, Nie do zrobienia, Nie zostanie zrobione, Nie można odtworzyć",
    priorities: ["Najwyższy, Krytyczny", "Wysoki", "Średni", "Niski", "Najniższy"],
    yes: "tak, prawda",
    no: "nie, fałsz",
};

const RUSSIAN: Language = Language {
    columns: &[
        (Title, "Тема, Резюме, Сводка, Заголовок, Название, Задача"),
        (Id, "Ключ задачи, Ключ запроса, Ключ проблемы, Ключ, Код"),
        (IssueNumber, "Идентификатор задачи, Идентификатор запроса, Идентификатор проблемы, ID задачи"),
        (Body, "Описание"),
        (DoneWhen, "Критерии приёмки"),
        (Status, "Статус, Состояние"),
        (StatusCategory, "Категория статуса"),
        (Resolution, "Решение, Резолюция"),
        (Resolved, "Дата решения, Решено"),
        (Priority, "Приоритет"),
        (Goal, "Проект, Название проекта, Имя проекта"),
        (Parent, "Родитель, Родительская задача, Родительский идентификатор"),
    ],
    inward: "входящ, внутрен",
    open: "К выполнению, Сделать, Нужно сделать, В работе, В процессе, На проверке, Открыт, Открыта, Открыто, \
        Переоткрыт, Новая, Бэклог, Не решен, Нет решения",
    done: "Готово, Выполнено, Выполнена, Сделано, Завершено, Закрыт, Закрыта, Закрыто, Решен, Решена, Решено, \
        Решенные, Исправлено",
    dropped: "Отменено, Отменен, Отменена, Отклонено, Отклонен, Дубликат, Не будет выполнено, Не будет сделано, \
        Не будет исправлено, Не воспроизводится",
    priorities: [
        "Наивысший, Самый высокий, Критический, Блокирующий",
        "Высокий",
        "Средний",
        "Низкий",
        "Самый низкий, Низший",
    ],
    yes: "да, истина",
    no: "нет, ложь",
};

const JAPANESE: Language = Language {
    columns: &[
        (Title, "要約, 件名, タイトル, タスク名, タスク"),
        (Id, "課題キー, 作業項目キー, キー, 課題 ID"),
        (IssueNumber, "課題 ID"),
        (Body, "説明, 詳細"),
        (DoneWhen, "受け入れ条件, 受け入れ基準, 完了条件"),
        (Status, "ステータス, 状態"),
        (StatusCategory, "ステータス カテゴリ, ステータス カテゴリー"),
        (Resolution, "解決状況, 完了理由"),
        (Resolved, "解決日, 解決済み"),
        (Priority, "優先度"),
        (Goal, "マイルストーン, プロジェクト, プロジェクト名"),
        (Parent, "親, 親 ID, 親キー, 親課題キー"),
    ],
    inward: "内向, 内部, 内側",
    open: "未着手, 未対応, 作業前, 進行中, 処理中, 対応中, レビュー中, オープン, 再オープン, バックログ, 保留, 未解決",
    done: "完了, クローズ, 解決済み, 修正済み, 対応済み, 終了",
    dropped: "キャンセル, キャンセル済み, 却下, 中止, 重複, 対応しない, 修正しない, 再現不可, 再現しない",
    priorities: ["最高, 緊急", "高", "中", "低", "最低"],
    yes: "はい",
    no: "いいえ",
};

/// Simplified and traditional.
const CHINESE: Language = Language {
    columns: &[
        (Title, "概要, 摘要, 标题, 標題, 主题, 主題, 任务, 任務"),
        (
            Id,
            "问题关键字, 事务关键字, 事务密钥, 问题键, 关键字, 密钥, 議題索引鍵, 議題金鑰, 問題關鍵字, 问题 ID, 事务 ID",
        ),
        (IssueNumber, "问题 ID, 事务 ID, 議題 ID, 問題 ID"),
        (Body, "描述, 说明, 說明"),
        (DoneWhen, "验收标准, 驗收標準"),
        (Status, "状态, 狀態"),
        (StatusCategory, "状态类别, 狀態類別"),
        (Resolution, "解决结果, 解决方案, 解決方案, 解決結果"),
        (Resolved, "已解决, 解决日期, 已解決"),
        (Priority, "优先级, 優先級, 優先順序"),
        (Goal, "里程碑, 项目, 项目名称, 專案, 專案名稱"),
        (Parent, "父级, 父项, 父级 ID, 父系"),
    ],
    inward: "向内, 向內, 内部, 链入",
    open: "待办, 待辦, 待辦事項, 待处理, 未开始, 处理中, 正在进行, 进行中, 審查中, 审查中, 开放, 打开, 重新打开, 未解决",
    done: "完成, 已完成, 关闭, 已关闭, 已關閉, 已解决, 已解決, 已修复",
    dropped: "取消, 已取消, 已拒绝, 已拒絕, 被否决, 重复, 不予处理, 不做, 不修复, 无法重现, 无法再现",
    priorities: ["紧急", "较高", "中等, 一般", "较低", "最低"],
    yes: "是",
    no: "否",
};

const KOREAN: Language = Language {
    columns: &[
        (Title, "요약, 제목, 작업"),
        (Id, "이슈 키, 업무 항목 키, 키, 이슈 ID"),
        (IssueNumber, "이슈 ID"),
        (Body, "설명"),
        (DoneWhen, "인수 조건, 완료 조건"),
        (Status, "상태"),
        (StatusCategory, "상태 범주"),
        (Resolution, "해결, 해결책"),
        (Resolved, "해결됨"),
        (Priority, "우선 순위"),
        (Goal, "프로젝트, 프로젝트 이름"),
        (Parent, "상위 항목, 상위, 상위 키"),
    ],
    inward: "내부, 들어오는",
    open: "해야 할 일, 할 일, 진행 중, 검토 중, 열림, 다시 열림, 백로그, 보류, 미해결",
    done: "완료, 완료됨, 해결됨, 닫힘, 종료, 수정됨",
    dropped: "취소, 취소됨, 거부됨, 중복, 하지 않음, 수정하지 않음, 재현 불가",
    priorities: ["가장 높음, 긴급", "높음", "보통, 중간", "낮음", "가장 낮음"],
    yes: "예",
    no: "아니요",
};

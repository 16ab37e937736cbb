# The words that polyroute adds to a brief. A language is known by its `script` or by its `common` words.
# `und` is for every other language, and has only marks.
# `p.`, `row`, `slide` and the mark `[computed: …]` are never translated.
und: {sources: "↗", gaps: "⚠", calculations: "ƒ", published: "", retrieved: "↓", computed: "ƒ",
  analysis: "✎", assumption: assumption, unread: "✗", unanswered: "?", unfinished: "…", unwritten: "⚠ ☰", unverified: "⚠ ✓?", test_failed: "⚠ ✓✗"}
en:
  common: the and of to is are was were that with for it its than which has have by from not this what how did should
  sources: Sources
  gaps: Gaps
  calculations: Calculations
  published: published
  retrieved: retrieved
  computed: Computed by a command, not taken from a source
  analysis: The writer's judgement, which rests on the cited facts and is not from a source.
  assumption: assumption
  unread: Not read, or only in part
  unanswered: Left open
  unfinished: Part of the work did not finish, so this brief may be incomplete.
  unwritten: No synthesis could be used, so this is the list of checked claims.
  unverified: No model verified this. It lists the claims whose quotes and numbers code has checked.
  test_failed: The verifier failed its test, so this brief has no analysis. Code has checked its quotes and figures.
de:
  common: der die das und ist sind von mit für nicht ein eine den dem im auf wurde als zu wie bei um hat
  sources: Quellen
  gaps: Lücken
  calculations: Berechnungen
  published: veröffentlicht
  retrieved: abgerufen
  computed: Mit einem Befehl berechnet, nicht aus einer Quelle
  analysis: Eigene Einschätzung; sie stützt sich auf die belegten Fakten und stammt aus keiner Quelle.
  assumption: Annahme
  unread: Nicht oder nur teilweise gelesen
  unanswered: Offen geblieben
  unfinished: Ein Teil der Arbeit wurde nicht beendet; dieser Bericht kann unvollständig sein.
  unwritten: Es gab keinen brauchbaren Entwurf; dies ist die Liste der geprüften Aussagen.
  unverified: Kein Modell hat dies geprüft. Aufgeführt sind Aussagen, deren Zitate und Zahlen ein Programm geprüft hat.
  test_failed: Das Prüfmodell hat seinen Test nicht bestanden, daher fehlen Einschätzungen. Zitate und Zahlen hat ein Programm geprüft.
fr:
  common: le la les des du de et est sont une un en pour dans que qui pas plus sur avec au aux ont été quel quelle
  sources: Sources
  gaps: Lacunes
  calculations: Calculs
  published: publié le
  retrieved: consulté le
  computed: Calculé par une commande, et non tiré d'une source
  analysis: Jugement de l'auteur, fondé sur les faits cités et non tiré d'une source.
  assumption: hypothèse
  unread: Non lu, ou lu en partie
  unanswered: Sans réponse
  unfinished: Une partie du travail n'a pas abouti ; cette note peut être incomplète.
  unwritten: Aucune synthèse n'était utilisable ; voici la liste des affirmations vérifiées.
  unverified: Aucun modèle n'a vérifié ce texte. Il liste les affirmations dont un programme a contrôlé les citations et les chiffres.
  test_failed: Le vérificateur a échoué à son test ; cette note est donc sans analyse. Un programme a contrôlé ses citations et ses chiffres.
es:
  common: el la los las de del y es son una un en para que por con más se fue fueron al su como cuál
  sources: Fuentes
  gaps: Lagunas
  calculations: Cálculos
  published: publicado el
  retrieved: consultado el
  computed: Calculado con un comando, no tomado de una fuente
  analysis: Juicio del autor, que se basa en los hechos citados y no procede de una fuente.
  assumption: supuesto
  unread: No leído, o solo en parte
  unanswered: Sin respuesta
  unfinished: Parte del trabajo no terminó, por lo que este informe puede estar incompleto.
  unwritten: No hubo una síntesis utilizable; esta es la lista de afirmaciones comprobadas.
  unverified: Ningún modelo verificó este texto. Enumera las afirmaciones cuyas citas y cifras comprobó un programa.
  test_failed: El verificador no superó su prueba, así que este informe no tiene análisis. Un programa comprobó sus citas y cifras.
it:
  common: il la le gli di del della e è sono una un per che con più nel nella non ha hanno dei alla
  sources: Fonti
  gaps: Lacune
  calculations: Calcoli
  published: pubblicato il
  retrieved: consultato il
  computed: Calcolato con un comando, non tratto da una fonte
  analysis: Giudizio dell'autore, che si basa sui fatti citati e non proviene da una fonte.
  assumption: ipotesi
  unread: Non letto, o solo in parte
  unanswered: Senza risposta
  unfinished: Una parte del lavoro non è stata conclusa; questa nota può essere incompleta.
  unwritten: Nessuna sintesi era utilizzabile; questo è l'elenco delle affermazioni controllate.
  unverified: Nessun modello ha verificato il testo. Elenca le affermazioni di cui un programma ha controllato citazioni e cifre.
  test_failed: Il verificatore non ha superato il test, quindi manca l'analisi. Un programma ha controllato citazioni e cifre.
pt:
  common: o os de do da dos das e é são uma um em para que por com mais na não foi foram ao qual
  sources: Fontes
  gaps: Lacunas
  calculations: Cálculos
  published: publicado em
  retrieved: consultado em
  computed: Calculado por um comando, não retirado de uma fonte
  analysis: Juízo do autor, que se baseia nos dados citados e não vem de uma fonte.
  assumption: pressuposto
  unread: Não lido, ou só em parte
  unanswered: Sem resposta
  unfinished: Parte do trabalho não terminou, e este relatório pode estar incompleto.
  unwritten: Não houve síntese utilizável; esta é a lista das afirmações verificadas.
  unverified: Nenhum modelo verificou este texto. Ele lista as afirmações cujas citações e números um programa conferiu.
  test_failed: O verificador falhou no teste, por isso não há análise. Um programa conferiu as citações e os números.
nl:
  common: de het een en van is zijn voor met niet dat op dan werd naar bij heeft te hoe wat
  sources: Bronnen
  gaps: Hiaten
  calculations: Berekeningen
  published: gepubliceerd
  retrieved: geraadpleegd
  computed: Met een opdracht berekend, niet uit een bron
  analysis: Het oordeel van de schrijver; het berust op de aangehaalde feiten en komt niet uit een bron.
  assumption: aanname
  unread: Niet of slechts deels gelezen
  unanswered: Onbeantwoord
  unfinished: Een deel van het werk is niet afgerond; deze notitie kan onvolledig zijn.
  unwritten: Er was geen bruikbare synthese; dit is de lijst van gecontroleerde beweringen.
  unverified: Geen model heeft dit geverifieerd. Van deze beweringen heeft een programma de citaten en cijfers gecontroleerd.
  test_failed: Het controlemodel is niet geslaagd voor zijn test, dus analyse ontbreekt. Een programma heeft de citaten en cijfers gecontroleerd.
ru:
  script: "[ыэё]"
  common: и в на не что с по для это как из года году был была были чем
  sources: Источники
  gaps: Пробелы
  calculations: Расчёты
  published: опубликовано
  retrieved: получено
  computed: Вычислено командой, а не взято из источника
  analysis: Суждение автора; оно опирается на приведённые факты и не взято из источника.
  assumption: допущение
  unread: Не прочитано или прочитано частично
  unanswered: Осталось без ответа
  unfinished: Часть работы не завершена, поэтому справка может быть неполной.
  unwritten: Пригодного текста не получилось; это список проверенных утверждений.
  unverified: Модель это не проверяла. Здесь перечислены утверждения, цитаты и числа которых проверила программа.
  test_failed: Проверяющая модель не прошла тест, поэтому анализа нет. Цитаты и числа проверила программа.
ja:
  script: "[ぁ-ヿ]"
  sources: 出典
  gaps: 未解決の点
  calculations: 計算
  published: 公開
  retrieved: 取得
  computed: 出典からではなく、コマンドで計算した値
  analysis: 引用した事実に基づく筆者の判断であり、出典の記述ではありません。
  assumption: 仮定
  unread: 全部または一部を読めなかった資料
  unanswered: 未回答
  unfinished: 作業の一部が完了していないため、内容が不完全な場合があります。
  unwritten: 使用できる草稿がないため、確認済みの記述を列挙します。
  unverified: モデルによる検証は行われていません。引用と数値をプログラムで確認した記述を列挙します。
  test_failed: 検証モデルがテストに不合格だったため、分析は含みません。引用と数値はプログラムで確認済みです。
ko:
  script: "[가-힣]"
  sources: 출처
  gaps: 미해결 사항
  calculations: 계산
  published: 게시
  retrieved: 조회
  computed: 출처가 아니라 명령으로 계산한 값
  analysis: 인용한 사실에 근거한 작성자의 판단이며, 출처의 내용이 아닙니다.
  assumption: 가정
  unread: 전부 또는 일부를 읽지 못함
  unanswered: 답을 찾지 못함
  unfinished: 작업 일부가 끝나지 않아 내용이 불완전할 수 있습니다.
  unwritten: 쓸 수 있는 초안이 없어 확인된 진술을 나열합니다.
  unverified: 모델의 검증을 거치지 않았습니다. 인용과 수치를 프로그램으로 확인한 진술을 나열합니다.
  test_failed: 검증 모델이 시험을 통과하지 못해 분석은 싣지 않았습니다. 인용과 수치는 프로그램으로 확인했습니다.
zh:
  script: "[一-鿿]"
  sources: 来源
  gaps: 未解决的问题
  calculations: 计算
  published: 发布于
  retrieved: 获取于
  computed: 由命令计算得出，并非取自来源
  analysis: 作者基于所引事实的判断，并非出自来源。
  assumption: 假设
  unread: 未能读取或仅读取部分
  unanswered: 尚无答案
  unfinished: 部分工作未完成，本简报可能不完整。
  unwritten: 没有可用的草稿，以下是已核对的陈述。
  unverified: 未经模型核验。以下陈述的引文和数字已由程序核对。
  test_failed: 核验模型未通过测试，因此本简报不含分析。引文和数字已由程序核对。

import io
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from corpus import CorpusError
from corpus.readers.values import DAMAGED_ID
from tests.support.reading import records, rejects, texts, tweets

CLEAN = 'text,label,date,likes\n"Привет, мир",positive,2020-12-31 18:05:00,1200\n"Две\nстроки",negative,2020-12-30 09:00:00,\n'
EXPECTED = [
    ("Привет, мир", "positive", "2020-12-31 18:05:00", 1200),
    ("Две\nстроки", "negative", "2020-12-30 09:00:00", None),
]
RUSSIAN = 'Текст;Тональность;Дата;Лайки\nПривет, мир;Позитивный;31.12.2020 18:05;1 200\n"Две\nстроки";НЕГАТИВ;30.12.2020 9:00;\n'


def facts(content, **options):
    return [(tweet.text, tweet.label, tweet.created_at, tweet.favourites) for tweet in tweets(content, **options)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-16"),
        CLEAN.rstrip("\n"),
        "Твиты\n\n" + CLEAN.replace("likes\n", "likes\n,,,\n\n"),
        CLEAN.replace("text,label,date,likes", " TEXT ,Label,Date (UTC),Likes"),
        RUSSIAN,
        RUSSIAN.encode("cp1251"),
        "sep=;\n" + RUSSIAN,
        RUSSIAN.replace(";", "\t"),
        RUSSIAN.replace(";", "|"),
        CLEAN.replace("2020-12-31 18:05:00", "1609437900").replace("2020-12-30 09:00:00", "12/30/2020 9:00 AM"),
    ],
)
def test_a_table_as_people_save_it(content):
    assert facts(content) == EXPECTED
    assert rejects(content) == []


def test_a_workbook_with_a_title_typed_cells_and_a_sheet_of_notes():
    book = openpyxl.Workbook()
    book.active.append(["Заметки"])
    sheet = book.create_sheet()
    for row in (["Выгрузка"], [], ["Текст", "Метка", "Дата", "Лайки", "tweet_id"]):
        sheet.append(row)
    sheet.append(["Привет, мир", 1, datetime(2020, 12, 31, 18, 5), 1200, 906000000000000001])
    sheet.append(["Две\nстроки", -1, datetime(2020, 12, 30, 9), None, "906000000000000003"])
    book.save(saved := io.BytesIO())
    assert facts(saved.getvalue()) == EXPECTED
    assert [tweet.tweet_id for tweet in tweets(saved.getvalue())] == [None, 906000000000000003]


def workbook_with(far_cell, value):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["Привет"])
    book.active[far_cell].value = value
    book.active[far_cell].number_format = "0.00"
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(("far_cell", "value"), [("C100000", "x"), ("XFD1048576", None)])
def test_a_stray_cell_or_far_formatting_does_not_stop_a_workbook(far_cell, value):
    assert texts(workbook_with(far_cell, value)) == ["Привет"]


def test_a_sheet_too_large_for_memory_is_refused_with_its_far_corner():
    with pytest.raises(CorpusError, match=r"A1:CV1000000.*Delete any stray cells"):
        texts(workbook_with("CV1000000", "x"))


def test_parquet_and_flat_json_lines():
    frame = pd.read_csv(io.StringIO(CLEAN), parse_dates=["date"])
    assert facts(frame.to_parquet()) == EXPECTED
    assert facts(frame.to_json(orient="records", lines=True, date_format="iso")) == EXPECTED


def test_one_text_a_line():
    assert texts('Привет, мир\n\n"Цитата" и слова; ещё\n', "list.txt") == ["Привет, мир", '"Цитата" и слова; ещё']
    assert texts("text\nПривет, мир\n") == ["Привет, мир"]


def test_rutweetcorp_has_every_attribute():
    [tweet] = tweets(
        '"408906692374446081";"1386325927";"kot";"Он сказал ""да""\n:)";"-1";"1";"2";"3";"4";"5";"6";"7"\n'
    )
    assert (tweet.tweet_id, tweet.created_at, tweet.author) == (408906692374446081, "2013-12-06 10:32:07", "kot")
    assert (tweet.text, tweet.label) == ('Он сказал "да"\n:)', "negative")
    counts = (
        tweet.replies,
        tweet.retweets,
        tweet.favourites,
        tweet.statuses,
        tweet.followers,
        tweet.friends,
        tweet.listed,
    )
    assert counts == (1, 2, 3, 4, 5, 6, 7)


def test_twint_takes_its_time_from_the_id_and_twarc_gets_its_line_breaks_back():
    twint = "id,conversation_id,created_at,date,time,timezone,username,tweet,likes_count\n"
    [tweet] = tweets(twint + "408906692374446081,1,2013-12-06 14:32:07 MSK,2013-12-06,14:32:07,+0400,kot,Привет,3\n")
    assert (tweet.author, tweet.favourites, tweet.created_at) == ("kot", 3, None)
    twarc = "id,referenced_tweets.retweeted.id,text,author.username,author.public_metrics.followers_count\n"
    [tweet] = tweets(twarc + "408906692374446081,408906692374446001,Две\\nстроки,kot,9\n")
    assert (tweet.text, tweet.retweet_of, tweet.followers) == ("Две\nстроки", 408906692374446001, 9)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\nда,1\nнет,0\n", "only 0 and 1(.|\n)*--label-map"),
        ("text,label\nда,4\nнет,2\n", "--label-map 2=LABEL,4=LABEL"),
        ("text,date\nда,01/02/2020\n", "day or the month(.|\n)*--dates"),
        ("фраза,кто\nПривет,Аня\n", "--column text="),
        ("", "empty"),
    ],
)
def test_ambiguity_names_its_cause_and_option(content, message):
    with pytest.raises(CorpusError, match=message):
        tweets(content)


def test_options_settle_ambiguity():
    assert facts("text,label\nнет,0\n", label_map={"0": "Негатив"})[0][1] == "negative"
    assert facts("text,positive\nнет,0\n")[0][1] == "negative"
    assert facts("text,date\nда,01/02/2020\n", dates="month-first")[0][2] == "2020-01-02 00:00:00"
    assert facts("text,date\nда,01/02/2020\nнет,13/02/2020\n")[0][2] == "2020-02-01 00:00:00"
    assert texts("фраза,кто\nПривет,Аня\n", columns={"text": "Фраза"}) == ["Привет"]
    assert texts("Аня,Привет\nОля,Пока\n", columns={"text": "2"}) == ["Привет", "Пока"]


def test_ids_never_pass_through_floats():
    content = "id,text\n906000000000000001,раз\n9.06E+17,два\n7,три\n"
    assert [tweet.tweet_id for tweet in tweets(content)] == [906000000000000001, None, None]
    assert DAMAGED_ID in records(content)
    assert tweets("id,twitid,text\n906000000000000001,55,раз\n")[0].tweet_id == 55


def test_an_unclosed_quote_costs_one_line():
    content = 'text,label\nраз,pos\n"два,neg\nтри,pos\n"четыре, пять",neg\n"шесть,pos\nсемь,neg\n'
    assert texts(content) == ["раз", "три", "четыре, пять", "семь"]
    assert [line for line, _ in rejects(content)] == [3, 6]


def test_a_row_whose_inner_quotes_were_not_doubled_is_rejected_alone():
    content = '"id","text"\n"1","он сказал "да" и ушёл"\n"2","два"\n'
    assert texts(content) == ["два"]
    assert rejects(content) == [(2, 'a quote is not closed, or is not doubled inside a quoted cell (write it as "")')]


@pytest.mark.parametrize("separator", ",\t")
def test_quotes_stay_in_a_table_that_does_not_quote_its_cells(separator):
    assert texts(f'text{separator}label\n"Привет" — сказал он{separator}pos\n') == ['"Привет" — сказал он']


def test_spaces_after_a_quoted_cell_do_not_break_it():
    parsed = tweets('text,label\n"раз,\nдва" ,"pos"  \nтри,neg\n')
    assert [(tweet.text.strip(), tweet.label) for tweet in parsed] == [("раз,\nдва", "positive"), ("три", "negative")]


def test_bad_rows_are_rejected_with_their_lines():
    content = 'text,date\n"раз\nдва",2020-01-01\nтри,вчера\n,2020-01-01\nпять,2020-01-01,лишнее\ntext,date\nшесть,\n'
    assert texts(content) == ["раз\nдва", "три", "шесть"]
    assert rejects(content) == [
        (5, "the text is empty"),
        (6, "the row has 3 cells where 2 are expected"),
        (7, "the header is repeated"),
    ]


def test_one_bad_byte_spoils_one_row():
    content = ("text\n" + "Обычная строка текста\n" * 50).encode() + b"\xff\xd0\n"
    assert set(texts(content)) == {"Обычная строка текста"}
    assert rejects(content)[0][0] == 52


def test_rows_that_span_chunks_stay_whole():
    content = "text,likes\n" + "".join(f'"строка {number}\nи ""ещё"" одна",{number}\n' for number in range(60_000))
    parsed = tweets(content)
    assert [(tweet.line, tweet.favourites) for tweet in parsed] == [
        (2 + 2 * number, number) for number in range(60_000)
    ]


@pytest.mark.parametrize("line", ["Твит))", "пост (очень грустный)", "текст", "ну и, твит"])
def test_a_tweet_is_not_taken_for_a_header(line):
    content = f"Привет всем\nВсё плохо\n{line}\nНу ладно\n"
    assert texts(content, "list.txt") == content.splitlines()


@pytest.mark.parametrize(
    "content",
    ['[["привет всем"], ["пока всем"]]', "привет всем;-1\nвсё плохо;-1\nура ура;1\n"],
)
def test_structure_is_not_taken_for_plain_text(content):
    with pytest.raises(CorpusError):
        texts(content, "list.txt")


def test_signs_and_abbreviations_as_labels_but_not_one_column_a_class():
    assert [tweet.label for tweet in tweets("text,label\nа,+\nб,-\nв,Отриц.\n")] == ["positive", "negative", "negative"]
    with pytest.raises(CorpusError, match="each name a class"):
        tweets("text,positive,negative,neutral\nну,0,0,1\n")


def test_api_data_saved_through_pandas():
    statuses = [
        {
            "text": "нача…",
            "truncated": True,
            "extended_tweet": {"full_text": "целиком"},
            "user": {"screen_name": "kot"},
        },
        {"text": "обре…", "truncated": True, "user": {"screen_name": "pes"}},
    ]
    flat = tweets(pd.json_normalize(statuses).to_csv())
    assert [(tweet.text, tweet.truncated, tweet.author) for tweet in flat] == [
        ("целиком", None, "kot"),
        ("обре…", 1, "pes"),
    ]
    assert [tweet.author for tweet in tweets(pd.DataFrame(statuses).to_csv())] == ["kot", "pes"]
    assert facts(pd.read_csv(io.StringIO(CLEAN)).to_json(orient="table")) == EXPECTED


def test_a_table_with_two_columns_of_text_marks_only_its_truncated_rows():
    content = "text,extended_tweet.full_text,truncated\nцелый,,False\nобре…,,True\nнача…,начало и конец,True\n"
    assert [tweet.truncated for tweet in tweets(content)] == [None, 1, None]


@pytest.mark.parametrize("fraction", [".0", ",00"])
def test_rutweetcorp_whose_numbers_were_saved_as_floats(fraction):
    def row(number, kind):
        counts = [f"{count}{fraction}" for count in (kind, 0, 0, 0, 7569, 62, 61, 4)]
        return ";".join([f"40890669237444608{number}", f"1386325927{fraction}", "kot", "вот и всё", *counts])

    read = tweets("\n".join([row(1, 1), row(2, -1), row(3, 2)]))
    assert [tweet.label for tweet in read] == ["positive", "negative", None]
    assert (read[0].created_at, read[0].author, read[0].followers) == ("2013-12-06 10:32:07", "kot", 62)


@pytest.mark.parametrize("mark", [" ", "\xa0", ",", "."])
def test_rutweetcorp_whose_digits_are_grouped(mark):
    row = "408_906_692_374_446_080;1_386_325_927;kot;вот и всё;-1;0;0;0;7_569;62;61;4\n".replace("_", mark)
    [tweet] = tweets(row)
    assert (tweet.tweet_id, tweet.label, tweet.author, tweet.statuses) == (408906692374446080, "negative", "kot", 7569)


def test_rutweetcorp_with_a_damaged_first_row_or_an_index():
    row = ["408906692374446081", "1386325927", "kot", "Привет", "1", *"0000000"]
    damaged = tweets(";".join(["oops", *row[1:]]) + "\n" + ";".join(row))
    assert [tweet.tweet_id for tweet in damaged] == [None, 408906692374446081]
    assert [(tweet.author, tweet.label) for tweet in tweets(pd.DataFrame([row]).to_csv())] == [("kot", "positive")]


def test_rows_between_two_stray_quotes_are_noticed():
    parsed = list(records('label\ttext\npos\t"привет\nneg\tплохо\npos\tура\nneu\tконец"\n'))
    assert "stray quote" in parsed[-1].message


def test_utf16_is_known_by_its_mark_even_when_cut():
    assert facts(CLEAN.encode("utf-16")[:-1])[0] == EXPECTED[0]


@pytest.mark.parametrize("text", ["焊炬炒床焊炬炒床", ":)))) (((( !!!! ;;; да", "😂😂😂 ツ"])
def test_valid_utf8_is_never_read_as_another_encoding(text):
    assert texts(f"text,label\nПривет,pos\n{text},neg\n") == ["Привет", text]


@pytest.mark.parametrize("item", ["{'form': 'да'}", '{""form"": ""да""}'])
def test_a_table_with_printed_objects_in_its_cells_is_not_json(item):
    assert texts("text,tokens\n" + 'Привет,"[' + f"{item},\n " * 9 + f'{item}]"\n') == ["Привет"]


@pytest.mark.parametrize(
    "header", ["text_lemmatized,text_original", "Леммы,Исходный текст", "textDisplay,textOriginal"]
)
def test_of_two_columns_of_prose_the_one_named_as_the_text_is_read(header):
    content = f"{header}\nкот спать весь день,Кот спал весь день\n"
    frame = pd.read_csv(io.StringIO(content))
    assert texts(f"Выгрузка за май,\n# 2024\n{content}") == ["Кот спал весь день"]
    assert (
        texts(content) == texts(frame.to_parquet()) == texts(frame.to_json(orient="records")) == ["Кот спал весь день"]
    )


@pytest.mark.parametrize("encoding", ["zip", "hex", "rot13", "idna", "undefined", "utf-16", "no\0such"])
def test_an_encoding_that_cannot_read_the_file_is_a_clear_error(lite, encoding):
    Path("t.csv").write_text(CLEAN)
    with pytest.raises(CorpusError, match=r"there is no encoding|cannot be read as"):
        lite.ingest("t.csv", encoding=encoding)


@pytest.mark.parametrize("ending", ["Total,,,1200\n", "ИТОГО:,,,1 200\n,,,\n", "Всего,,,\n"])
def test_a_row_of_totals_is_no_tweet(ending):
    assert facts(CLEAN + ending) == EXPECTED
    assert rejects(CLEAN + ending) == [(5, "the row holds the table's totals")]


@pytest.mark.parametrize("ending", ["Итого,neutral,,3\n", "Итого,,2020-12-30,3\n", "Итого,,,3\nещё,,,1\n"])
def test_a_tweet_may_say_total(ending):
    assert "Итого" in texts(CLEAN + ending)

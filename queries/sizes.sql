-- How much text the store has counted. `tokens` and `words` leave the sentence marks out.
SELECT
    coalesce((SELECT count FROM unigrams WHERE w1 = '</s>'), 0) AS sentences,
    coalesce((SELECT total FROM contexts_1), 0)
        - coalesce((SELECT count FROM unigrams WHERE w1 = '</s>'), 0) AS tokens,
    vocabulary_size - 2 AS words,
    (SELECT count(*) FROM source_records) AS sources,
    revision
FROM store_info;

format: jb-book
root: book/index
parts:
  - caption: Try it
    chapters:
      - file: book/playground
  - caption: Foundations
    chapters:
      - file: book/00_tour
      - file: book/01_matrices
      - file: book/02_softmax
      - file: book/03_learning
      - file: book/04_tokens
      - file: book/05_toy_language
      - file: book/06_next_word
  - caption: Attention
    chapters:
      - file: book/07_learning_to_align
      - file: book/attention_gru
      - file: book/08_attention
      - file: book/09_masks
      - file: book/10_multi_head
      - file: book/11_positions
  - caption: The Transformer
    chapters:
      - file: book/12_residuals
      - file: book/13_encoder
      - file: book/14_decoder
      - file: book/15_transformer
      - file: book/one_page
  - caption: Translating
    chapters:
      - file: book/16_greedy_decoding
      - file: book/17_beam_search
      - file: book/18_scoring
      - file: book/19_training
      - file: book/20_translator
  - caption: Going further
    chapters:
      - file: book/21_looking_inside
      - file: book/22_what_matters
      - file: book/23_speed
      - file: book/24_scaling_out
      - file: book/25_gpt
  - caption: Since the paper
    chapters:
      - file: book/26_todays_layer
      - file: book/27_papers_test_set
      - file: book/28_chat_model
  - caption: Study aids
    chapters:
      - file: docs/workbook
      - file: book/clinic
      - file: book/questions
      - file: book/glossary
      - file: book/paper
      - file: book/bibliography
      - file: book/teachers
  - caption: Appendices
    chapters:
      - file: book/appendices_machinery
        sections:
          - file: book/appendix_package
          - file: book/appendix_moved
          - file: book/appendix_switches
          - file: book/appendix_plots
          - file: book/appendix_viewer
          - file: book/appendix_explorables
          - file: book/appendix_exercises
          - file: book/appendix_espancanese
      - file: book/appendices_models
        sections:
          - file: book/appendix_parts
          - file: book/appendix_interface
          - file: book/appendix_drafts
          - file: book/appendix_beam
          - file: book/appendix_recurrent
          - file: book/appendix_attention_view
          - file: book/appendix_translator
          - file: book/appendix_typed_text
          - file: book/appendix_hub
          - file: book/appendix_t5
      - file: book/appendices_speed
        sections:
          - file: book/appendix_hardware
          - file: book/appendix_short
          - file: book/appendix_dropout
          - file: book/appendix_fused_loss
          - file: book/appendix_top_k
          - file: book/appendix_cpu
      - file: book/appendices_corpora
        sections:
          - file: book/appendix_reading
          - file: book/appendix_columns
          - file: book/appendix_tables
          - file: book/appendix_corpora
          - file: book/appendix_epochs
          - file: book/appendix_scripts
      - file: book/appendices_runs
        sections:
          - file: book/appendix_storage
          - file: book/appendix_architectures
          - file: book/appendix_presets
          - file: book/appendix_muon
          - file: book/appendix_best
          - file: book/appendix_record
          - file: book/appendix_diversify
          - file: book/appendix_everyday
          - file: book/appendix_preparation
          - file: book/appendix_run_folders
          - file: book/appendix_runs
          - file: book/appendix_ledger
      - file: book/appendices_workbook
        sections:
          - file: book/appendix_workbook
          - file: book/appendix_grader_checks
          - file: book/appendix_grader
          - file: book/appendix_reward
      - file: book/appendices_commands
        sections:
          - file: book/appendix_command_line
          - file: book/appendix_shape_check
          - file: book/appendix_ctranslate2
          - file: book/appendix_comparing
  - caption: Reference
    chapters:
      - file: docs/own-corpus
      - file: docs/change-the-architecture
      - file: docs/classifier
      - file: docs/command-line
      - file: docs/python
      - file: docs/api
      - file: docs/playground
      - file: docs/data-formats
      - file: docs/results
      - file: docs/benchmarks
      - file: aiayn/pretrained/everyday/model-card
      - file: aiayn/pretrained/bundled/model-card
      - file: docs/contributing
